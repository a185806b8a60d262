# Written by `playsim test --update`.
version: 1
plays:
- play: Install the web server
  hosts: web.example.com
  tasks:
  - ran: Install Apache with apt
    apt: {name: apache2}
  - skipped: Install Apache with dnf
  - ran: Check the configuration
    command: apachectl configtest
