---
# A new node goes by the release that is being installed.
- name: Configure the nodes
  hosts: nodes
  gather_facts: false
  vars:
    is_recent: "{{ (installed.stdout if installed.rc == 0 else release | string) is version('3.3', '>=') }}"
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
