root: ../..
ansible: "2.21"
inventory: hosts
matrix:
  playbook:
    broken: playbooks/out-of-scope-variable/broken.yml
    fixed: playbooks/out-of-scope-variable/fixed.yml
must_fail: broken
expect:
  - {task: Deploy the GlusterFS pods, hosts: masters, status: ran}
  - {finding: out-of-scope-variable, raised: false}
