id: starter-go
title: Go code keeps the language's and TLS's safety checks
status: accepted
decision: >-
  Outside tests, the type system is not bypassed with unsafe and certificates are always verified.
---
id: go-no-unsafe
decision: starter-go
kind: hard
rule: Go code outside tests does not import unsafe.
fix: Use a conversion, encoding/binary or reflect.
scope: {include: "*.go", exclude: ["**/{vendor,testdata,node_modules}", "*_test.go", "*.pb.go"]}
check: {type: imports, forbid: unsafe}
examples:
  bad: [{path: bad_example.go, text: "package example\nimport \"unsafe\"\n"}]
---
id: go-verifies-tls
decision: starter-go
kind: hard
rule: Go code outside tests does not switch certificate checks off.
fix: Add the authority to RootCAs.
scope: {include: "*.go", exclude: ["**/{vendor,testdata,node_modules}", "*_test.go"]}
check:
  type: code
  language: go
  forbid:
    - {kind: keyed_element, regex: '^InsecureSkipVerify:\s*true$'}
    - "$CONFIG.InsecureSkipVerify = true"
examples:
  bad:
    - {path: bad_example.go, text: "package example\nvar c = tls.Config{InsecureSkipVerify: true}\n"}
    - {path: bad_example.go, text: "package example\nfunc f() { c.InsecureSkipVerify = true }\n"}
