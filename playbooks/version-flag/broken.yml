---
# A new node has no version yet, so it counts as old and loses part of its configuration.
- name: Configure the nodes
  hosts: nodes
  gather_facts: false
  vars:
    is_recent: "{{ installed.rc == 0 and installed.stdout is version('3.3', '>=') }}"
  tasks:
    - name: Ask for the installed version
      ansible.builtin.command: node-agent --version
      register: installed
      changed_when: false
      failed_when: false

    - name: Write the node's configuration
      ansible.builtin.template:
        src: node.yaml.j2
        dest: /etc/node.yaml
        mode: "0600"
