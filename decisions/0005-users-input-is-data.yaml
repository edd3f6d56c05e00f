id: ADR-0005
title: A ledger, a witness and the code under check are data
status: accepted
date: 2027-01-02
context: |
  We read pull requests from forks and witnesses from strangers.
decision: |
  Nothing that we read is executed, except the commands that a ledger declares. Users' patterns run in
  RE2, in linear time. Checking and verifying never use the network.
