id: starter-javascript
title: JavaScript code runs no data as code
status: accepted
decision: >-
  Text is never evaluated, and debugger statements and focused tests are taken out before a commit.
---
id: javascript-no-eval
decision: starter-javascript
kind: hard
rule: JavaScript code does not use eval or new Function.
fix: Parse the text with JSON.parse, or look the name up in a Map.
scope: {exclude: ["**/{node_modules,dist,vendor,.yarn}", "*.min.js"]}
check: {type: code, language: javascript, forbid: ["eval($$$)", "new Function($$$)"]}
examples:
  bad:
    - {path: bad-example.js, text: 'eval(text);'}
    - {path: bad-example.js, text: 'new Function(text);'}
---
id: javascript-no-debugger
decision: starter-javascript
kind: hard
rule: No debugger statement or focused test is left in JavaScript code.
fix: Take it out. While one test has `.only`, the others do not run.
scope: {exclude: ["**/{node_modules,dist,vendor,.yarn}", "*.min.js"]}
check:
  type: code
  language: javascript
  forbid: ["debugger", "describe.only($$$)", "it.only($$$)", "test.only($$$)"]
examples:
  bad:
    - {path: bad-example.js, text: 'debugger;'}
    - {path: bad-example.js, text: 'describe.only("a", f); it.only("b", f); test.only("c", f);'}
