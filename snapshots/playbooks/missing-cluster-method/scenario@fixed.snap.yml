# Written by `playsim test --update`.
version: 1
plays:
- play: Configure the masters one at a time
  hosts: master[1:3].example.com
  tasks:
  - skipped: master > Refuse several masters without a cluster method
    hosts: master1.example.com
  - skipped: master > Install pacemaker
    hosts: master1.example.com
  - ran: master > Start the API server
    hosts: master1.example.com
    service: {name: cluster-api, state: started}
  - skipped: master > Refuse several masters without a cluster method
    hosts: master2.example.com
  - skipped: master > Install pacemaker
    hosts: master2.example.com
  - ran: master > Start the API server
    hosts: master2.example.com
    service: {name: cluster-api, state: started}
  - skipped: master > Refuse several masters without a cluster method
    hosts: master3.example.com
  - skipped: master > Install pacemaker
    hosts: master3.example.com
  - ran: master > Start the API server
    hosts: master3.example.com
    service: {name: cluster-api, state: started}
