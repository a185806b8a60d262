# With `broken.yml` as the playbook, this fails: each master has its own address.
playbook: fixed.yml
inventory: hosts
snapshot: false
expect:
  - {task: Write the *, hosts: masters, contains: "https://api.example.com:8443"}
