id: domain-knows-no-storage
decision: ADR-0001
kind: hard
rule: Domain code imports no storage or network code.
fix: Depend on a port in shop.domain.ports.
scope: src/shop/domain
check: {type: imports, forbid: [shop.infra, sqlite3, httpx], transitive: true}
examples:
  bad: [{path: src/shop/domain/x.py, text: "import shop.infra, sqlite3, httpx"}]
  good: [{path: src/shop/domain/x.py, text: "from . import ports"}]
