"""Conversions between bytes, text and values. Nothing here does I/O."""
