id: $id
title: $title
status: proposed  # `adr accept` puts it in force, after showing what would fail
${links}
# These three are Markdown. Write indented lines below each, or leave it blank.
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
