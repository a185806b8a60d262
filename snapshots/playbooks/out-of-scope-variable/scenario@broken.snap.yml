# Written by `playsim test --update`.
version: 1
plays:
- play: Sort the hosts into groups
  hosts: localhost
  tasks:
  - ran: Load the names of the cluster's hosts
    include_vars: cluster_hosts.yml
  - ran: Choose the first master
    add_host: {groups: first_master, name: master.example.com}
- play: Configure storage
  hosts: master.example.com
  tasks:
  - skipped: Create the storage namespace
  - skipped: Label the storage nodes
  - skipped: Deploy the GlusterFS pods
