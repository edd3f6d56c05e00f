"""One module or small package per check type. A check finds; it neither judges nor prints."""
