"""Softmax and its kin, normalisation layers, and losses."""
