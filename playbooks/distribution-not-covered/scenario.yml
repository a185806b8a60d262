root: ../..
ansible: "2.21"
inventory: hosts
matrix:
  playbook:
    broken: playbooks/distribution-not-covered/broken.yml
    fixed: playbooks/distribution-not-covered/fixed.yml
  facts: [rhel-9, rocky-9, debian-12]
must_fail: broken,rocky-9
expect:
  - {only: [rhel-*, rocky-*], task: Install Apache with dnf, before: Check the configuration}
  - {only: debian-*, task: Install Apache with apt, before: Check the configuration}
