---
# Every master falls back to the load balancer.
- name: Configure the masters
  hosts: masters
  gather_facts: false
  vars:
    api_host: "{{ cluster_hostname | default(load_balancer) }}"
  tasks:
    - name: Write the master's configuration
      ansible.builtin.template:
        src: master.yaml.j2
        dest: /etc/master.yaml
        mode: "0600"
