"""Where an experiment's games run: on threads, in processes or on Ray."""
