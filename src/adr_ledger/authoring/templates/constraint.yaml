id: $id
decision: $decision
kind: hard
rule: $rule
$scope# fix: What to do instead. It is shown beside each finding.
$sentences
# It is `ungated` until it has a check. Take the `# ` off these lines and edit them.
${scope_hint}# check: {type: text, forbid: '\bFIXME\b'}
# examples:  # the check must find the bad one, which proves that it is not blind
#   bad: [{path: $example, text: FIXME}]

# `adr try THIS-FILE` runs it, and `adr try '{type: ...}' PATH` runs any check. Other checks:
#   {type: imports, forbid: shop.infra}
#   {type: layers, within: shop, layers: [api, services, domain]}
#   {type: code, language: python, forbid: 'eval($$$$$$)'}
#   {type: dependencies, forbid: requests}
#   {type: data, query: $$.tls.verify, equals: true}
#   {type: files, require: SECURITY.md}
#   {type: size, max_lines: 400}
#   {type: command, run: [pytest], evidence: '[1-9]\d* passed'}

# An exception has an owner and an end:
# waivers:
#   - {paths: src/legacy, reason: Being rewritten, owner: a team, expires: $next_quarter}
