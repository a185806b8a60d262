- id: playsim
  name: playsim
  description: Simulate the playbooks in `args` or playsim.toml, and fail on a task that would fail or be skipped by mistake
  entry: playsim run
  language: rust
  # A change to any role, template or variable can alter any task, so the run is always whole.
  pass_filenames: false
  require_serial: true
