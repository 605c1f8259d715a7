"""The OpenSpiel game, and OpenSpiel's players as agents. Import them from `uno_env.openspiel`."""
