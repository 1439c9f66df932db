"""Users' own SimPy models: hosting them in a trial, and advising them afterwards."""
