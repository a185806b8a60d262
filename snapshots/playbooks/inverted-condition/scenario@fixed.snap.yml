# Written by `playsim test --update`.
version: 1
plays:
- play: Upgrade the database
  hosts: db.example.com
  tasks:
  - ran: Look for existing data
    stat: {path: /var/lib/shop/orders.db}
  - ran: Back up the data
    copy: {dest: /var/backups/orders.db, mode: "0600", remote_src: true, src: /var/lib/shop/orders.db}
  - ran: Migrate the schema
    command: shopctl migrate
