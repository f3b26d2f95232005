"""Reductions, running totals, and searches along an axis."""
