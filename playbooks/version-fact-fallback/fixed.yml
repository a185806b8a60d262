---
# A node without an agent is configured for the release that it is about to get.
- name: Configure the nodes
  hosts: nodes
  gather_facts: false
  vars:
    node_release: "3.3"
  tasks:
    - name: Ask the installed agent for its version
      ansible.builtin.command: node-agent --version
      register: agent
      changed_when: false
      failed_when: false

    - name: Decide which settings the agent knows
      ansible.builtin.set_fact:
        agent_has_rate_limits: "{{ (agent.stdout if agent.rc == 0 else node_release) is version('3.3', '>=') }}"

    - name: Write the node's configuration
      ansible.builtin.template:
        src: node.yml.j2
        dest: /etc/cluster/node.yml
        mode: "0644"

    - name: Install the agent
      ansible.builtin.package:
        name: node-agent-{{ node_release }}
        state: present
