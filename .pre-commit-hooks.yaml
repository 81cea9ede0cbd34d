- id: poolcheck-validate
  name: poolcheck validate
  description: Check op specs. poolcheck must be on the PATH.
  entry: poolcheck validate
  args: [specs]
  language: system
  files: (?i)^specs/.*\.ya?ml$
  # The whole folder is checked, since a changed file may repeat an op of an unchanged one.
  pass_filenames: false
