id: $id
title: $title
status: proposed  # only `accepted` is enforced; see `adr accept --help`
${links}
# These three are Markdown, and may stay blank. For several lines, write `|` and indent them below.
# What led to this decision:
context:
# What was decided:
decision:
# What becomes easier, and what harder:
consequences:

# alternatives: [What else was considered]
# deciders: [Who decided]
# tags: [security]
# review_by: $next_year
# document: docs/adr/prose.md  # if the prose has a file of its own
