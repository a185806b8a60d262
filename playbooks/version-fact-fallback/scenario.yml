root: ../..
ansible: "2.21"
inventory: hosts
matrix:
  playbook:
    broken: playbooks/version-fact-fallback/broken.yml
    fixed: playbooks/version-fact-fallback/fixed.yml
must_fail: broken
results:
  - {register: agent, hosts: installed*, result: {rc: 0, stdout: 3.3.1}}
  - {register: agent, hosts: new*, result: {rc: 2, stdout: ""}}
expect:
  - {task: Write the node's configuration, hosts: nodes, contains: ["burst: 200", "qps: 100"]}
