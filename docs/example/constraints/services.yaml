- id: one-http-client
  decision: ADR-0003
  kind: hard
  rule: No second HTTP client is a dependency.
  fix: Use httpx.
  check: {type: dependencies, forbid: [requests, aiohttp, urllib3]}
  examples:
    bad: [{path: requirements.txt, text: "requests\naiohttp\nurllib3"}]

- id: payments-verify-tls
  decision: ADR-0003
  kind: hard
  rule: The payment service's certificate is verified.
  scope: settings.yaml
  check: {type: data, query: $.payments.verify_tls, equals: true}
  examples:
    bad: [{path: settings.yaml, text: "payments: {verify_tls: false}"}]
