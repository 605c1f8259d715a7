"""Players that look ahead, and their beliefs about the hidden hands."""
