- id: countersign
  name: countersign check
  description: Block MCP servers and skills that differ from what was approved. Builds countersign on first use.
  entry: countersign check
  language: rust
  pass_filenames: false
  always_run: true

- id: countersign-system
  name: countersign check
  description: The same check, with the countersign that is already on the PATH.
  entry: countersign check
  language: system
  pass_filenames: false
  always_run: true
