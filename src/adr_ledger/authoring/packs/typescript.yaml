id: starter-typescript
title: TypeScript code keeps its type checks and runs no data as code
status: accepted
decision: >-
  The compiler's checks are not switched off, text is never evaluated, and debugger statements and
  focused tests are taken out before a commit.
---
id: typescript-no-eval
decision: starter-typescript
kind: hard
rule: TypeScript and JavaScript code does not use eval or new Function.
fix: Parse the text with JSON.parse, or look the name up in a Map.
scope: {exclude: ["**/{node_modules,dist,vendor,.yarn}", "*.min.js"]}
check: {type: code, language: typescript, forbid: ["eval($$$)", "new Function($$$)"]}
examples:
  bad:
    - {path: bad-example.ts, text: 'eval(text);'}
    - {path: bad-example.ts, text: 'new Function(text);'}
---
id: typescript-no-debugger
decision: starter-typescript
kind: hard
rule: No debugger statement or focused test is left in TypeScript or JavaScript code.
fix: Take it out. While one test has `.only`, the others do not run.
scope: {exclude: ["**/{node_modules,dist,vendor,.yarn}", "*.min.js"]}
check:
  type: code
  language: typescript
  forbid: ["debugger", "describe.only($$$)", "it.only($$$)", "test.only($$$)"]
examples:
  bad:
    - {path: bad-example.ts, text: 'debugger;'}
    - {path: bad-example.ts, text: 'describe.only("a", f); it.only("b", f); test.only("c", f);'}
---
id: typescript-no-ts-ignore
decision: starter-typescript
kind: hard
rule: Type errors are not silenced with @ts-ignore or @ts-nocheck.
fix: Correct the type, or use @ts-expect-error, which fails once the error is gone.
scope: {include: "*.{ts,tsx,mts,cts,vue,svelte,astro}", exclude: "**/{node_modules,dist}"}
check: {type: text, forbid: '(//|/\*+)\s*@ts-(ignore|nocheck)\b'}
examples:
  bad: [{path: bad-example.ts, text: "// @ts-ignore"}]
---
id: typescript-strict-is-set
decision: starter-typescript
kind: hard
rule: Each tsconfig switches `strict` on, or extends another of this repository's that must.
fix: 'Put `"strict": true` in its compilerOptions. A parent that is installed or generated cannot be checked.'
scope:
  include: ["tsconfig*.json", "**/{tsconfig,typescript-config}/*.json"]
  exclude: ["**/{node_modules,dist}", "**/{package,project,turbo}.json"]
  # One that has none of these only lists other projects.
  where: {text: '"(compilerOptions|extends|include)"|"files"\s*:\s*\[[^\]]*"|\A\s*\{\s*\}'}
  # Its parent is in this scope too. The next constraint makes sure of that for a parent in a package.
  unless:
    text:
      - '^\s*([{"].*)?"extends"\s*:\s*(\[[^\]]*)?"(\.\.?/)+([\w@-][^/"]*/)*(tsconfig|typescript-config/)[^"]*"'
      - '^\s*([{"].*)?"extends"\s*:\s*(\[[^\]]*)?"(@[^/"]+/)?(tsconfig|typescript-config)["/]'
check: {type: data, query: $.compilerOptions.strict, equals: true}
examples:
  bad: [{path: bad-example/tsconfig.json, text: '{"compilerOptions": {}}'}]
---
id: typescript-strict-is-inherited
decision: starter-typescript
kind: hard
rule: A tsconfig that leaves `strict` to a shared package takes that package from this repository.
fix: 'Put `"strict": true` in its compilerOptions. An installed package cannot be checked.'
scope:
  include: ["tsconfig*.json", "**/{tsconfig,typescript-config}/*.json"]
  exclude: "**/{node_modules,dist}"
  unless: {data: $.compilerOptions.strict, equals: true}
allow_empty: true
check:
  type: values
  each:
    data: $.extends
    extract: '^((?:@[^/]+/)?(?:tsconfig|typescript-config))(?:/|$)|^(.*/(?:node_modules|dist)/.*)'
  in: {scope: "**/{tsconfig,typescript-config}/package.json", data: $.name}
examples:
  bad: [{path: bad-example/tsconfig.json, text: '{"extends": "@installed/tsconfig"}'}]
---
id: typescript-strict-stays-on
decision: starter-typescript
kind: hard
rule: No tsconfig switches a strict check off.
fix: Take the setting out, and correct the types.
scope:
  include: ["tsconfig*.json", "**/{tsconfig,typescript-config}/*.json"]
  exclude: "**/{node_modules,dist}"
check:
  type: data
  query: $.compilerOptions['strict','noImplicitAny','strictNullChecks']
  equals: true
  optional: true
examples:
  bad: [{path: bad-example/tsconfig.json, text: '{"compilerOptions": {"strict": false}}'}]
