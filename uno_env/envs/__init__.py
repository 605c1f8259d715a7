"""Environments in which the caller plays every seat. Import them from `uno_env`."""
