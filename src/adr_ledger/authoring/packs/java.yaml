id: starter-java
title: Java code avoids known traps
status: accepted
decision: >-
  Outside tests, errors go to a logger, Java's own deserialization is not used, and dependencies arrive
  through constructors.
---
id: java-no-printed-stack-traces
decision: starter-java
kind: hard
rule: Java code outside tests does not call printStackTrace.
fix: Pass the exception to a logger, or let it rise.
scope: {include: "*.java", exclude: ["**/src/*{t,T}est*/**"]}
check:
  type: code
  language: java
  forbid: ["$E.printStackTrace($$$)", "printStackTrace($$$)", "$T::printStackTrace"]
examples:
  bad:
    - path: BadExample.java
      text: |
        class BadExample extends Exception {
          void f(Exception e) { e.getCause().printStackTrace(); printStackTrace(); g(Throwable::printStackTrace); }
        }
---
id: java-no-native-deserialization
decision: starter-java
kind: hard
rule: Java code outside tests does not use ObjectInputStream or XMLDecoder, which run code from their data.
fix: Use a format with a fixed schema, such as JSON.
scope: {include: "*.java", exclude: ["**/src/*{t,T}est*/**"]}
check:
  type: symbols
  that: {kind: type, not: {is: nested}}
  forbid: {uses: [java.io.ObjectInputStream, java.beans.XMLDecoder]}
examples:
  bad:
    - path: BadExample.java
      text: "class BadExample { java.io.ObjectInputStream a; java.beans.XMLDecoder b; }"
---
id: java-no-field-injection
decision: starter-java
kind: hard
rule: Java code outside tests does not have fields injected with Autowired.
fix: Take the dependency as a parameter of the constructor, and make the field final.
scope: {include: "*.java", exclude: ["**/src/*{t,T}est*/**"]}
check:
  type: symbols
  forbid: {kind: field, annotated: Autowired}
examples:
  bad:
    - path: BadExample.java
      text: "class BadExample { @Autowired Object service; }"
