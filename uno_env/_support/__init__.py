"""Helpers that know nothing of UNO: checks, settings and files."""
