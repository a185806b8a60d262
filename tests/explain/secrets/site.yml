- hosts: all
  gather_facts: no
  vars_files: [inline.yml, whole.yml]
  vars:
    derived: "{{ token | lower }}-{{ whole.key }}"
    table: {a: 1}
  tasks:
    - name: Compare {{ token }}
      debug:
      when: derived == 'other' or made == token or table[token] is defined
    - name: Loop
      debug:
      loop: ["{{ token }}", "{{ whole }}"]
      when: item == 'other'
    - name: Quiet
      set_fact: {kept: CANARY-argument}
      vars: {own: CANARY-own}
      when: own is string
      no_log: true
    - name: Quiet loop
      include_tasks: inner.yml
      loop: [CANARY-item]
      no_log: true
    - name: Read
      debug:
      when: kept == 'other' or 'other' == token
    - name: Quiet assertion
      assert: {that: "'CANARY-assertion' == 'other'"}
      no_log: true
      ignore_errors: true
    - name: Missing key
      debug: {msg: "{{ table[token] }}"}
      ignore_errors: true
    - name: Refuse
      fail: {msg: "{{ derived }}"}
    - name: Last
      debug:
