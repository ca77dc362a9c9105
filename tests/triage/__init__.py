"""A package, so that `triage.samples` is not looked for in bench/triage.py."""
