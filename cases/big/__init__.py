"""Each attribute, type, broadcast and kind of value again, at sizes that start fast paths."""
