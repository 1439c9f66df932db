"""The SimPy engine: streams of events, and those who act in them or watch."""
