//! Jinja2's own filters, all tests, and Python's methods.
