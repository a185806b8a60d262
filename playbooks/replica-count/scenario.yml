# With `broken.yml` as the playbook, this fails: it renders --replicas=4.
playbook: fixed.yml
inventory: hosts
snapshot: false
expect:
  - {task: Create the registry, contains: --replicas=2}
