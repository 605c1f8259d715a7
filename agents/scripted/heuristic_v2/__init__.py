"""The agent `heuristic_v2`, for any deck. It knows a card by its fields, and never by its id.

It is frozen, like `heuristic_v1`. The `styled` players are this one with other weights.
"""
