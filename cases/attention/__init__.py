"""Attention and its companions in language models."""
