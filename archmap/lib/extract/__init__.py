"""One file's text to its facts, with nothing resolved."""
