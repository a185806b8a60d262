# A new node. With `broken.yml` as the playbook, this fails: `burst` is left out.
playbook: fixed.yml
inventory: hosts
snapshot: false
results:
  - {register: installed, result: {rc: 2}}
expect:
  - {task: Write the *, contains: "burst: 200"}
