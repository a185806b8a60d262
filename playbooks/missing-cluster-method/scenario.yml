root: ../..
ansible: "2.21"
playbook: playbooks/missing-cluster-method/site.yml
matrix:
  inventory:
    broken: broken.ini
    fixed: fixed.ini
must_fail: broken
expect:
  - {task: Refuse several masters *, status: skipped}
  - {task: Start the API server, hosts: masters, status: ran}
