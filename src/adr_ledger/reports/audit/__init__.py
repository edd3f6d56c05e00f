"""Witnesses and their verification, for auditors."""
