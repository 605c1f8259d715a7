"""Looking at a recorded game, in the terminal or as a web page."""
