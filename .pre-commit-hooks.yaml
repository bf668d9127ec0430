- id: jeito-check
  name: jeito check
  description: Finds what keeps Agent Skills from working.
  language: python
  entry: jeito check
  # A skill is judged among the others, so the whole project is checked.
  pass_filenames: false
  files: (^|/)(skills|commands|agents)/|(^|/)jeito\.toml$
- id: jeito-test
  name: jeito test
  description: Fails if a skill fires less well than its baseline says.
  language: python
  entry: jeito test
  pass_filenames: false
  files: (^|/)skills/|(^|/)jeito-baseline\.json$
