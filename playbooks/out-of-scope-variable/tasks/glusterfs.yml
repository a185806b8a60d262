---
- name: Create the storage namespace
  ansible.builtin.command: kubectl create namespace glusterfs

- name: Label the storage nodes
  ansible.builtin.command: kubectl label node {{ item }} storage=glusterfs
  loop: "{{ groups.glusterfs }}"

- name: Deploy the GlusterFS pods
  ansible.builtin.command: kubectl apply --filename /etc/cluster/glusterfs.yml
