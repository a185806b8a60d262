# Written by `playsim test --update`.
version: 1
plays:
- play: Configure the masters one at a time
  hosts: master[1:3].example.com
  tasks:
  - failed: master > Refuse several masters without a cluster method
    hosts: master1.example.com
    fail: {msg: cluster_method must be native or pacemaker when there are several masters}
    error: cluster_method must be native or pacemaker when there are several masters
