"""Checking a log, explaining its numbers, and comparing two."""
