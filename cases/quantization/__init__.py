"""Quantizing, dequantizing and packing, and matrix products of quantized values."""
