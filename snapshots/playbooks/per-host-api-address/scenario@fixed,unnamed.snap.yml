# Written by `playsim test --update`.
version: 1
plays:
- play: Configure the masters
  hosts: master[1:3].example.com
  tasks:
  - failed: Refuse several masters without a common name
    fail: {msg: cluster_hostname must name the load balancer when there are several masters}
    error: cluster_hostname must name the load balancer when there are several masters
