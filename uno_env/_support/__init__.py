"""Helpers that know nothing of UNO: checks, settings, files and lazy names."""
