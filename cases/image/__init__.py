"""Resampling images, and choosing regions of them."""
