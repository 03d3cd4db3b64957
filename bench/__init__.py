"""Holdall beside its peers, in one run. docs/performance.md has the method."""
