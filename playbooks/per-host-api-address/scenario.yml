root: ../..
ansible: "2.21"
inventory: hosts
matrix:
  playbook:
    broken: playbooks/per-host-api-address/broken.yml
    fixed: playbooks/per-host-api-address/fixed.yml
  extra_vars:
    unnamed: {}
    named: {cluster_hostname: api.example.com}
must_fail: broken,unnamed
expect:
  - that: groups.masters | map('extract', hostvars) | map(attribute='api_url', default='') | unique | length == 1
  - {only: unnamed, finding: task-fails, message: cluster_hostname must name}
  - {only: named, task: Write the master's configuration, contains: "https://api.example.com:8443"}
