# Written by `playsim test --update`.
version: 1
plays:
- play: Configure the masters
  hosts: master[1:3].example.com
  tasks:
  - skipped: Refuse several masters without a common name
  - ran: Settle the API address
    set_fact: {api_url: "https://api.example.com:8443"}
  - ran: Write the master's configuration
    copy: {content: "masterURL: https://api.example.com:8443", dest: /etc/cluster/master.yml, mode: "0644"}
