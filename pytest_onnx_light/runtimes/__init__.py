"""From a name to a runtime, and an adapter for each runtime that is built in."""
