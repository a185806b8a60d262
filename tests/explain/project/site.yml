- name: Main
  hosts: all
  roles: [base, app]
  tasks:
    - name: Probe
      command: id
      register: probe
      changed_when: false
      notify: Restart
    - name: Secure
      debug:
      when: settings.tls and port > 100
    - name: Typo
      debug:
      when: prot is defined
    - name: Migrate
      debug:
      when: "'db' in group_names"
    - name: Primary
      debug:
      when: inventory_hostname == groups.db[0]
    - name: Upgrade
      debug:
      when: probe.stdout == 'old'
    - name: Each
      debug:
      loop: [{name: a, on_: true}, {name: b, on_: false}, {name: c}]
      when: item.on_ | default(false)
    - name: Nothing
      debug:
      loop: "{{ users | default([]) }}"
    - name: Configure
      template: {src: app.j2, dest: /etc/app}
    - include_tasks: tasks/extra.yml
      when: env == 'prod'
    - include_tasks: "tasks/{{ env }}.yml"
    - include_tasks: tasks/colour.yml
      loop: [red, green, blue]
      loop_control: {loop_var: colour}
    - {name: Once, debug: , run_once: true}
    - {name: Tagged, debug: , tags: [never, wipe]}
    - block:
        - {name: Fine, debug: }
      rescue:
        - {name: Recover, debug: }
    - block:
        - {name: Break, fail: }
        - {name: Leapt, debug: }
      rescue:
        - {name: Caught, debug: }
    - {meta: end_host, when: inventory_hostname == 'web3'}
    - name: Check
      assert: {that: [port < 1000]}
    - {name: After, debug: }
  handlers:
    - {name: Restart, debug: }
- name: Nobody
  hosts: cache
  tasks:
    - {name: Warm, debug: }
- name: Last
  hosts: web1
  gather_facts: no
  tasks:
    - {name: Use, debug: {msg: "{{ url }}"}}
- hosts: web2
  tasks:
    - {name: Final, debug: }
