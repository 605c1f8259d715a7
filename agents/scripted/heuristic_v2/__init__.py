"""The agent `heuristic_v2`, for any deck. It knows a card by its fields, and never by its id.

It is frozen, like `heuristic_v1`. Other players can be made from it by giving it other weights.
"""
