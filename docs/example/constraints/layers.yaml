id: layers
decision: ADR-0001
kind: hard
rule: The API is above the infrastructure, which is above the domain.
fix: Depend on a port in shop.domain.ports.
scope: src/shop
check: {type: layers, within: shop, layers: [api, infra, domain]}
examples:
  bad: [{path: src/shop/infra/x.py, text: "from shop.api import checkout"}]
