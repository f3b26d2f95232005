"""Element types, values, cases and their comparison: what every other layer builds on."""
