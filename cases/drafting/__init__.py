"""Writing a graph a node at a time, for the rewrite patterns and the generator."""
