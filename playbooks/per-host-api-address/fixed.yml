---
# Several masters are refused unless the inventory names their load balancer.
- name: Configure the masters
  hosts: masters
  gather_facts: false
  tasks:
    - name: Refuse several masters without a common name
      ansible.builtin.fail:
        msg: cluster_hostname must name the load balancer when there are several masters
      when: groups.masters | length > 1 and cluster_hostname is undefined

    - name: Settle the API address
      ansible.builtin.set_fact:
        api_url: https://{{ cluster_hostname | default(inventory_hostname) }}:8443

    - name: Write the master's configuration
      ansible.builtin.copy:
        dest: /etc/cluster/master.yml
        content: "masterURL: {{ api_url }}"
        mode: "0644"
