id: starter-kotlin
title: Kotlin code avoids known traps
status: accepted
decision: >-
  Outside tests, errors go to a logger, each coroutine belongs to a scope that ends, and no suspending
  function blocks its thread.
---
id: kotlin-no-printed-stack-traces
decision: starter-kotlin
kind: hard
rule: Kotlin code outside tests does not call printStackTrace.
fix: Pass the exception to a logger, or let it rise.
scope: {include: "*.kt", exclude: ["**/src/*{t,T}est*/**"]}
check:
  type: code
  language: kotlin
  forbid: ["$E.printStackTrace($$$)", "printStackTrace($$$)", "$T::printStackTrace"]
examples:
  bad:
    - path: BadExample.kt
      text: |
        fun Throwable.f() {
          g { it.printStackTrace() }
          g(Throwable::printStackTrace)
          printStackTrace()
        }
---
id: kotlin-no-global-scope
decision: starter-kotlin
kind: hard
rule: Kotlin code outside tests does not use GlobalScope, whose coroutines nobody cancels.
fix: Launch it in a scope that ends with its owner.
scope: {include: "*.kt", exclude: ["**/src/*{t,T}est*/**"]}
check:
  type: symbols
  that: {not: {is: nested}}
  forbid: {uses: kotlinx.coroutines.GlobalScope}
examples:
  bad:
    - path: BadExample.kt
      text: "import kotlinx.coroutines.*\nfun f() { GlobalScope.launch { } }\n"
---
id: kotlin-no-blocking-while-suspending
decision: starter-kotlin
kind: hard
rule: No suspending function outside tests calls runBlocking or Thread.sleep.
fix: Call the suspending code directly, and wait with delay.
scope: {include: "*.kt", exclude: ["**/src/*{t,T}est*/**"]}
check:
  type: symbols
  forbid: {is: async, uses: [kotlinx.coroutines.runBlocking, java.lang.Thread.sleep]}
examples:
  bad:
    - path: BadExample.kt
      text: "suspend fun f() { Thread.sleep(1) }\n"
