//! Differences in Ansible's own filters and lookups.
