id: $id
decision: $decision
kind: tension  # it reports drift and direction, and can never fail
rule: $rule
$scope
# It is `ungated` until a pole has a measure. Take the `# ` off these lines and edit them.
# `adr baseline` then records the counts that drift is measured from.
${scope_hint}poles:  # exactly two; give them names of your own
  one:
    means: What leaning this way looks like.
    # measure: {type: text, count: '\.objects\.'}
  other:
    means: What leaning the other way looks like.
    # measure: {type: text, count: '\.execute\('}
tolerance: 5  # percent
