id: starter-rust
title: Rust code is safe and finished
status: accepted
decision: >-
  Unsafe blocks are exceptions that the ledger records, and dbg! and todo! are taken out before a commit.
---
id: rust-no-unsafe
decision: starter-rust
kind: hard
rule: Rust code has no unsafe block.
fix: Use a safe interface, or exclude the one module that wraps the unsafe code.
scope: {include: "*.rs", exclude: "**/{target,vendor}"}
check: {type: code, language: rust, forbid: {kind: unsafe_block}}
examples:
  bad: [{path: bad_example.rs, text: "fn f() { unsafe { g() } }"}]
---
id: rust-no-leftovers
decision: starter-rust
kind: hard
rule: No dbg! or todo! is left in Rust code.
fix: Take it out, or return an error.
scope: {include: "*.rs", exclude: "**/{target,vendor}"}
check: {type: code, language: rust, forbid: ["dbg!($$$)", "todo!($$$)"]}
examples:
  bad:
    - {path: bad_example.rs, text: 'fn f() { dbg!(1); }'}
    - {path: bad_example.rs, text: 'fn f() { todo!(); }'}
