id: ADR-0006
title: Plain, typed modules on well-kept libraries
status: accepted
date: 2027-01-02
decision: |
  A file has one job, a job has one file, and a word has one meaning. The source passes strict mypy.
  What coding agents are told is generated from this ledger. Libraries that were tried
  and failed us stay out: hyperscan missed matches, tree-sitter-language-pack downloads grammars as it
  runs, and pygit2 and dulwich list files more slowly than git does.
