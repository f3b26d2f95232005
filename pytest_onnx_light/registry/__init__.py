"""Finding cases: ours, the official ones, other packages' and the user's."""
