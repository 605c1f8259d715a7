"""Games with agents in their seats. Import the environments from `agents`."""
