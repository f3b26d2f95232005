"""From one case and one runtime to an outcome, and whether that was expected."""
