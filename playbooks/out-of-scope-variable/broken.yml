---
# The run succeeds, and installs no storage: `include_vars` sets variables only for the hosts of its own play.
- name: Sort the hosts into groups
  hosts: localhost
  gather_facts: false
  tasks:
    - name: Load the names of the cluster's hosts
      ansible.builtin.include_vars: cluster_hosts.yml

    - name: Choose the first master
      ansible.builtin.add_host:
        name: "{{ cluster_master_hosts | first }}"
        groups: first_master

- name: Configure storage
  hosts: first_master
  gather_facts: false
  tasks:
    - name: Install GlusterFS, if the cluster has hosts for it
      ansible.builtin.import_tasks: tasks/glusterfs.yml
      when: cluster_glusterfs_hosts | default([]) | length > 0
