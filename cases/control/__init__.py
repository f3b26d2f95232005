"""Operators that run subgraphs. Each scenario has a body, and an oracle that says it in numpy."""
