# Written by `playsim test --update`.
version: 1
plays:
- play: Configure the nodes
  hosts: installed.example.com, new.example.com
  tasks:
  - ran: Ask the installed agent for its version
    command: node-agent --version
  - ran: Decide which settings the agent knows
    set_fact: {agent_has_rate_limits: true}
  - ran: Write the node's configuration
    template:
      content: |
        kind: NodeConfig
        masterKubeConfig: node.kubeconfig
        masterClientConnection:
          burst: 200
          qps: 100
      dest: /etc/cluster/node.yml
      mode: "0644"
      src: node.yml.j2
  - ran: Install the agent
    package: {name: node-agent-3.3, state: present}
