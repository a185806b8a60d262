---
# Without `cluster_hostname`, each master takes its own name for the cluster's, and nothing fails.
- name: Configure the masters
  hosts: masters
  gather_facts: false
  tasks:
    - name: Settle the API address
      ansible.builtin.set_fact:
        api_url: https://{{ cluster_hostname | default(inventory_hostname) }}:8443

    - name: Write the master's configuration
      ansible.builtin.copy:
        dest: /etc/cluster/master.yml
        content: "masterURL: {{ api_url }}"
        mode: "0644"
