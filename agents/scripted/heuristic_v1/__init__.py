"""The agent `heuristic_v1`. It is frozen, because published results name it.

To improve `heuristic`, write a new script beside this folder, and name it in stored/players.py.
"""
