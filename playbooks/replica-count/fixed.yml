---
# The count uses the whole selector.
- name: Deploy the registry
  hosts: masters
  gather_facts: false
  vars:
    infra_nodes: "{{ groups.nodes | map('extract', hostvars) | selectattr('region', 'eq', 'infra') | list }}"
  tasks:
    - name: Create the registry
      ansible.builtin.command: >-
        registry create --selector=region=infra,zone={{ registry_zone }}
        --replicas={{ infra_nodes | selectattr('zone', 'eq', registry_zone) | list | length }}
      changed_when: true
