"""The environments that a scenario can name."""
