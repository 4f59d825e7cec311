#!/usr/bin/env bash
# Puts the lines that tell why the run failed in the job's summary.
set -euo pipefail

# A summary takes no workflow commands, so it needs no fence against them. The budget keeps it
# within GitHub's 1 MiB even if every character is escaped.
if ! frame=$(env -u GITHUB_ACTIONS "$TTYWARD_ACTION_BINARY" show --store="$TTYWARD_ACTION_STORE" \
  --brief --budget=16KiB 2>/dev/null); then
  frame="ttyward kept no record of the step. The step's log says why."
fi

# Markdown is not read inside <pre>, and escaped text cannot end it.
{
  printf '### A step failed\n\n<pre>\n'
  printf '%s\n' "$frame" | LC_ALL=C sed -e 's/&/\&amp;/g' -e 's/</\&lt;/g' -e 's/>/\&gt;/g'
  printf '</pre>\n'
} >>"$GITHUB_STEP_SUMMARY"
