"""How functions are compiled, cached, or run as plain Python. It alone knows numba's insides."""
