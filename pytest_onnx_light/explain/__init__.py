"""From a failing model to the node at fault: drawings, profiles and divergences."""
