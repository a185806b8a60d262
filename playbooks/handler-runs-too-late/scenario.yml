root: ../..
ansible: "2.21"
inventory: hosts
matrix:
  playbook:
    broken: playbooks/handler-runs-too-late/broken.yml
    fixed: playbooks/handler-runs-too-late/fixed.yml
must_fail: broken
results:
  - {module: package, result: {changed: true}}
expect:
  - handler: Restart the shop
    after: Take the host out of the pool
    before: Put the host back in the pool
