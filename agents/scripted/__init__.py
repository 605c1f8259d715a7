"""Players that follow written rules, in compiled code."""
