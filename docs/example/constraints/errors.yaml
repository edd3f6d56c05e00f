id: raise-or-return
decision: ADR-0004
kind: tension
rule: We raise for a failure, and return None where absence is normal.
scope: src/shop
poles:
  raising:
    means: Callers catch exceptions.
    measure: {type: code, language: python, count: "raise $ERROR"}
  returning:
    means: Callers test for None.
    measure: {type: code, language: python, count: "return None"}
reference: {raising: 2, returning: 1}
tolerance: 10
