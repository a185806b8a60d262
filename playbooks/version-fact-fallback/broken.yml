---
# A new node has no agent to ask, and is configured as if it had an old one.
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
        agent_has_rate_limits: "{{ agent.stdout is version('3.3', '>=') if agent.rc == 0 else false }}"

    - name: Write the node's configuration
      ansible.builtin.template:
        src: node.yml.j2
        dest: /etc/cluster/node.yml
        mode: "0644"

    - name: Install the agent
      ansible.builtin.package:
        name: node-agent-{{ node_release }}
        state: present
