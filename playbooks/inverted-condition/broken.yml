---
# The test is the wrong way round, so data that exists is migrated without a backup.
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
      when: not orders.stat.exists

    - name: Migrate the schema
      ansible.builtin.command: shopctl migrate
