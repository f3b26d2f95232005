"""The C runtime: models lowered to its graphs, and values passed in and out."""
