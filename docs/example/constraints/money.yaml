id: no-float-money
decision: ADR-0002
kind: hard
rule: Nothing is converted to float.
fix: Use Decimal.
scope: src/shop
check: {type: code, language: python, forbid: "float($$$)"}
examples:
  bad: [{path: src/shop/x.py, text: "total = float(price)"}]
