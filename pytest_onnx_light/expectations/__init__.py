"""The expectations file: reading, matching and updating."""
