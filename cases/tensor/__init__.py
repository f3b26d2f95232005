"""Operators that make, reshape, select and move elements without computing new ones."""
