"""Just past a few vectors and tiles, a case is so cheap that features are crossed in full."""
