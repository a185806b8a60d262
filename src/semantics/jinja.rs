//! Differences in Jinja2's filters, in tests, and in Python's methods.
