"""Measuring agents: evaluations, comparisons and tournaments. Import them from `agents`."""
