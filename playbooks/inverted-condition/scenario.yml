root: ../..
ansible: "2.21"
inventory: hosts
matrix:
  playbook:
    broken: playbooks/inverted-condition/broken.yml
    fixed: playbooks/inverted-condition/fixed.yml
must_fail: broken
results:
  - {module: stat, result: {stat: {exists: true}}}
expect:
  - task: Back up the data
    args: {dest: /var/backups/orders.db}
    before: Migrate the schema
