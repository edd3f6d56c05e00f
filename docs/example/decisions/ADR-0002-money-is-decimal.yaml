id: ADR-0002
title: Money is decimal
status: accepted
date: 2026-03-16
context: Binary fractions cannot hold 0.10, so totals were a cent off.
decision: Amounts are `Decimal` in memory and text everywhere else.
alternatives: Whole cents, which not every currency has
