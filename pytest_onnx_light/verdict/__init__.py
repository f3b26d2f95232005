"""From one case and one subject to an outcome, in this process or in a worker."""
