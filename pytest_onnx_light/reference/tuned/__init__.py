"""The planner: rewrites of a Program that exist only for speed, onto csrc/tuned/fused."""
