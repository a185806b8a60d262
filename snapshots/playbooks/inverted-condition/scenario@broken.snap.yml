# Written by `playsim test --update`.
version: 1
plays:
- play: Upgrade the database
  hosts: db.example.com
  tasks:
  - ran: Look for existing data
    stat: {path: /var/lib/shop/orders.db}
  - skipped: Back up the data
  - ran: Migrate the schema
    command: shopctl migrate
