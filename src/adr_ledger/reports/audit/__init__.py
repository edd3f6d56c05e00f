"""The formats of `adr audit`. Text, CSV and HTML all tell the events that `wording` lists."""
