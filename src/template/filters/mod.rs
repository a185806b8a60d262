//! Ansible's own filters, and those of common collections.
