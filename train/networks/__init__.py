"""The networks that can be trained: ours, or a user's own."""
