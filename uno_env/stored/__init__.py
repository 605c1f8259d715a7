"""Every stored format's version, and all that knows an older layout."""
