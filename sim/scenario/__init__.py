"""Scenario files, and what they name."""
