---
# The playbook is right to refuse: the fault is in broken.ini.
- name: Configure the masters one at a time
  hosts: masters
  serial: 1
  gather_facts: false
  vars:
    master_is_clustered: "{{ groups.masters | length > 1 }}"
  roles:
    - master
