---
# Handlers are flushed while the host is out of the pool.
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

    - name: Apply pending restarts
      ansible.builtin.meta: flush_handlers

    - name: Put the host back in the pool
      ansible.builtin.command: poolctl enable

  handlers:
    - name: Restart the shop
      ansible.builtin.service:
        name: shop
        state: restarted
