- name: Inner
  debug:
  when: item == "other"
