# Written by `playsim test --update`.
version: 1
plays:
- play: Configure the masters
  hosts: master[1:3].example.com
  tasks:
  - ran: Settle the API address
    hosts: master1.example.com
    set_fact: {api_url: "https://master1.example.com:8443"}
  - ran: Settle the API address
    hosts: master2.example.com
    set_fact: {api_url: "https://master2.example.com:8443"}
  - ran: Settle the API address
    hosts: master3.example.com
    set_fact: {api_url: "https://master3.example.com:8443"}
  - ran: Write the master's configuration
    hosts: master1.example.com
    copy:
      content: "masterURL: https://master1.example.com:8443"
      dest: /etc/cluster/master.yml
      mode: "0644"
  - ran: Write the master's configuration
    hosts: master2.example.com
    copy:
      content: "masterURL: https://master2.example.com:8443"
      dest: /etc/cluster/master.yml
      mode: "0644"
  - ran: Write the master's configuration
    hosts: master3.example.com
    copy:
      content: "masterURL: https://master3.example.com:8443"
      dest: /etc/cluster/master.yml
      mode: "0644"
