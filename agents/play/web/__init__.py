"""Live play in a browser: the server, its rooms and their games."""
