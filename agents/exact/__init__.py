"""Small games solved exactly: their trees, the solver, exploitability and best responses."""
