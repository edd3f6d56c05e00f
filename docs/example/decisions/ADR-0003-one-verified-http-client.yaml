id: ADR-0003
title: Other services are called through one client, over verified TLS
status: accepted
date: 2026-05-11
tags: security
decision: Calls go through httpx, so that time-outs and certificates are set in one way.
