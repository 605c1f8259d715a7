"""Who plays whom, and what is kept of their games. Every algorithm shares it."""
