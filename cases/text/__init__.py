"""Operators on strings, n-grams and encoded images."""
