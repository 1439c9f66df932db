"""Sharing a run's trials among processes, on this machine or on a cluster."""
