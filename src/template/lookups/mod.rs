//! Ansible's lookups.
