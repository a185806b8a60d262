---
# Data that exists is backed up.
- name: Upgrade the database
  hosts: db
  gather_facts: false
  tasks:
    - name: Look for existing data
      ansible.builtin.stat:
        path: /var/lib/shop/orders.db
      register: orders

    - name: Back up the data
      ansible.builtin.copy:
        src: /var/lib/shop/orders.db
        dest: /var/backups/orders.db
        remote_src: true
        mode: "0600"
      when: orders.stat.exists

    - name: Migrate the schema
      ansible.builtin.command: shopctl migrate
