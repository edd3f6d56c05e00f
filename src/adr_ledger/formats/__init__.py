"""Pure conversions between bytes, text and values that several stages share. No I/O."""
