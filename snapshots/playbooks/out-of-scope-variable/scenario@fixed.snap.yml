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
  - ran: Create the storage namespace
    command: kubectl create namespace glusterfs
  - ran: Label the storage nodes
    command:
    - kubectl label node storage1.example.com storage=glusterfs
    - kubectl label node storage2.example.com storage=glusterfs
    - kubectl label node storage3.example.com storage=glusterfs
  - ran: Deploy the GlusterFS pods
    command: kubectl apply --filename /etc/cluster/glusterfs.yml
