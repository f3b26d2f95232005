"""Fourier transforms, windows and the mel filter bank."""
