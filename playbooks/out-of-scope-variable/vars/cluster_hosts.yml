---
cluster_master_hosts: "{{ groups.masters | default([]) }}"
cluster_glusterfs_hosts: "{{ groups.glusterfs | default([]) }}"
