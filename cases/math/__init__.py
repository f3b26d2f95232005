"""Elementwise operators and casts."""
