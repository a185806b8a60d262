---
- name: Refuse several masters without a cluster method
  ansible.builtin.fail:
    msg: cluster_method must be native or pacemaker when there are several masters
  when:
    - master_is_clustered | bool
    - cluster_method | default('') not in ['native', 'pacemaker']

- name: Install pacemaker
  ansible.builtin.package:
    name: pcs
    state: present
  when: cluster_method | default('') == 'pacemaker'

- name: Start the API server
  ansible.builtin.service:
    name: cluster-api
    state: started
