"""One reader a language."""
