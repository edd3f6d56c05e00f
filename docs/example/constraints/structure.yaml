- id: layers
  decision: ADR-0001
  kind: hard
  rule: The API is above the infrastructure, which is above the domain.
  fix: Depend on a port in shop.domain.ports.
  scope: src/shop
  check: {type: layers, within: shop, layers: [api, infra, domain]}
  examples:
    bad: [{path: src/shop/infra/x.py, text: "from shop.api import checkout"}]

- id: domain-knows-no-storage
  decision: ADR-0001
  kind: hard
  rule: Domain code imports no database or network library.
  fix: Depend on a port in shop.domain.ports.
  scope: src/shop/domain
  check: {type: imports, forbid: [sqlite3, httpx]}
  examples:
    bad: [{path: src/shop/domain/x.py, text: "import sqlite3"}]
    good: [{path: src/shop/domain/x.py, text: "from . import ports"}]
