- id: dryload
  name: dryload validate
  description: Runs a database load as a dry run. Give the job's files or directory in `args`.
  entry: dryload validate
  language: system
  # A job is validated as a whole, whichever of its files has changed.
  pass_filenames: false
