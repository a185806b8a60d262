# Written by `playsim test --update`.
version: 1
plays:
- play: Deploy the registry
  hosts: master.example.com
  tasks:
  - ran: Count the nodes that can run the registry
    set_fact: {registry_replicas: 2}
  - ran: Create the registry
    command: clusterctl registry create --replicas=2 --selector=region=infra,zone=registry
