"""Players that users bring: their files, modules and programs."""
