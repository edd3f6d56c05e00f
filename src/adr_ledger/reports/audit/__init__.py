"""The formats of `adr audit`. Text, CSV and HTML all show the events that `wording` lists."""
