"""All the code that knows numba's insides."""
