"""Operators that slide a window over an image: convolutions, pools and their inverses."""
