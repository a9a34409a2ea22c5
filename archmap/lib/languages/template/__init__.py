"""Templates and other files that are watched, not parsed."""
