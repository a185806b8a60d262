---
# The count uses the whole selector.
- name: Deploy the registry
  hosts: masters
  gather_facts: false
  vars:
    registry_region: infra
    registry_zone: registry
  tasks:
    - name: Count the nodes that can run the registry
      ansible.builtin.set_fact:
        registry_replicas: >-
          {{ groups.nodes | map('extract', hostvars)
          | selectattr('region', '==', registry_region)
          | selectattr('zone', '==', registry_zone)
          | list | length }}

    - name: Create the registry
      ansible.builtin.command: >-
        clusterctl registry create --replicas={{ registry_replicas }}
        --selector=region={{ registry_region }},zone={{ registry_zone }}
