- name: Per colour
  debug:
  when: colour != "red"
