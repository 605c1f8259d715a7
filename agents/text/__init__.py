"""Language models as players: the prompt, and the reading of a reply."""
