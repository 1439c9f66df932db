"""Judging a policy from logged episodes."""
