"""The trials that a scenario asks for: numbering them, running them, and carrying them on."""
