id: ADR-0001
title: The domain knows nothing of storage
status: accepted
date: 2026-03-02
context: The rules for orders could not be tested without a database.
decision: The API calls the infrastructure and the domain. The domain calls neither, and names what it needs as ports.
consequences: Each new kind of storage needs a port and an adapter.
