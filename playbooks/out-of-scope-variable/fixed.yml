---
# The condition reads the inventory, which every host sees.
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
      when: groups.glusterfs | default([]) | length > 0
