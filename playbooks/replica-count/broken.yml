---
# The registry gets four replicas for two nodes: the count ignores the zone that its selector names.
- name: Deploy the registry
  hosts: masters
  gather_facts: false
  vars:
    infra_nodes: "{{ groups.nodes | map('extract', hostvars) | selectattr('region', 'eq', 'infra') | list }}"
  tasks:
    - name: Create the registry
      ansible.builtin.command: >-
        registry create --selector=region=infra,zone={{ registry_zone }}
        --replicas={{ infra_nodes | length }}
      changed_when: true
