root: ../..
ansible: "2.21"
inventory: hosts
matrix:
  playbook:
    broken: playbooks/replicas-ignore-selector/broken.yml
    fixed: playbooks/replicas-ignore-selector/fixed.yml
must_fail: broken
expect:
  - {task: Create the registry, contains: "--replicas=2 "}
