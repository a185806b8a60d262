# Written by `playsim test --update`.
version: 1
plays:
- play: Upgrade the shop, one host at a time
  hosts: web1.example.com, web2.example.com
  tasks:
  - ran: Take the host out of the pool
    hosts: web1.example.com
    command: poolctl drain
  - ran: Upgrade the shop
    hosts: web1.example.com
    package: {name: shop, state: latest}
  - ran: Restart the shop
    hosts: web1.example.com
    service: {name: shop, state: restarted}
  - ran: Put the host back in the pool
    hosts: web1.example.com
    command: poolctl enable
  - ran: Take the host out of the pool
    hosts: web2.example.com
    command: poolctl drain
  - ran: Upgrade the shop
    hosts: web2.example.com
    package: {name: shop, state: latest}
  - ran: Restart the shop
    hosts: web2.example.com
    service: {name: shop, state: restarted}
  - ran: Put the host back in the pool
    hosts: web2.example.com
    command: poolctl enable
