"""Answers `--about`, `--why` and `--list` from the symbol graph."""
