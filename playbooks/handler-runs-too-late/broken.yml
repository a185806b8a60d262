---
# Handlers run at the end of the play, so the shop restarts when customers are on it again.
- name: Upgrade the shop, one host at a time
  hosts: web
  serial: 1
  gather_facts: false
  tasks:
    - name: Take the host out of the pool
      ansible.builtin.command: poolctl drain

    - name: Upgrade the shop
      ansible.builtin.package:
        name: shop
        state: latest
      notify: Restart the shop

    - name: Put the host back in the pool
      ansible.builtin.command: poolctl enable

  handlers:
    - name: Restart the shop
      ansible.builtin.service:
        name: shop
        state: restarted
