---
# Without a cluster host name, each master falls back to its own, so clients reach only one of them.
- name: Configure the masters
  hosts: masters
  gather_facts: false
  vars:
    api_host: "{{ cluster_hostname | default(inventory_hostname) }}"
  tasks:
    - name: Write the master's configuration
      ansible.builtin.template:
        src: master.yaml.j2
        dest: /etc/master.yaml
        mode: "0600"
