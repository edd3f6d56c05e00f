"""One module per check type. A check finds; it neither judges nor prints."""
