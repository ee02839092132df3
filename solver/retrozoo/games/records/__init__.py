"""Game records.

Each format's module turns text into drafts, which are games as they are written. `boundaries` says
which drafts are one game, and `replay` plays that out under the rules, which gives a `Record`.
"""
