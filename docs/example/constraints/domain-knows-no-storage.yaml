id: domain-knows-no-storage
decision: ADR-0001
kind: hard
rule: Domain code imports no database or network library.
fix: Depend on a port in shop.domain.ports.
scope: src/shop/domain
check: {type: imports, forbid: [sqlite3, httpx]}
examples:
  bad: [{path: src/shop/domain/x.py, text: "import sqlite3, httpx"}]
  good: [{path: src/shop/domain/x.py, text: "from . import ports"}]
