# Written by `playsim test --update`.
version: 1
plays:
- play: Install the web server
  hosts: web.example.com
  tasks:
  - skipped: Install Apache with apt
  - ran: Install Apache with dnf
    dnf: {name: httpd}
  - ran: Check the configuration
    command: apachectl configtest
