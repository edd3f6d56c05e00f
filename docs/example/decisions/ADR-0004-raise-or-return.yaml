id: ADR-0004
title: Failures raise, and absence returns None
status: accepted
date: 2026-06-01
decision: Both have their place. We watch the balance and forbid neither.
