"""Reports and terminal text."""
