- id: ttyward-scan
  name: ttyward scan
  description: Refuses files that hold prompt injection or concealed text. It needs ttyward on PATH.
  entry: ttyward scan
  language: system
  # The file names follow, and `--` keeps one from being read as a flag.
  args: [--fail-on, high, --]
  # A file with escape sequences still counts as text.
  types: [text]
