id: layers
decision: ADR-0001
kind: hard
rule: The API is the top layer, so no other code imports it.
fix: Move the shared code down into the domain.
scope: src/shop
check: {type: layers, within: shop, layers: [api, {open: [infra, domain]}]}
examples:
  bad: [{path: src/shop/infra/x.py, text: "from shop.api import checkout"}]
