"""Logged episodes, read and checked."""
