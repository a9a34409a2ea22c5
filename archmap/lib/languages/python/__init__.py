"""Python: reading, and the module search."""
