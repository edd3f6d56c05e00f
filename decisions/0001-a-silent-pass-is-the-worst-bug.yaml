id: ADR-0001
title: A green result says what it checked
status: accepted
date: 2027-01-02
context: |
  Checkers go green on a mistyped glob, a file they could not read or a rule switched off, and
  nobody notices until the damage is done.
decision: |
  A check that examined nothing, or could not do its job, has a verdict of its own and stops the
  build. No error is swallowed on the way to a verdict.
consequences: |
  A rule that is meant to guard an empty folder must say so with `allow_empty`.
