//! Differences in what playbooks and roles may say, and in where they are found.
