---
# One condition names a distribution where it means the family, so Rocky Linux gets no package.
- name: Install the web server
  hosts: web
  tasks:
    - name: Install Apache with apt
      ansible.builtin.apt:
        name: apache2
      when: ansible_facts.os_family == 'Debian'

    - name: Install Apache with dnf
      ansible.builtin.dnf:
        name: httpd
      when: ansible_facts.distribution == 'RedHat'

    - name: Check the configuration
      ansible.builtin.command: apachectl configtest
      changed_when: false
