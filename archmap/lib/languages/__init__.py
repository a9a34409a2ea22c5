"""One file's text to its facts, and its imports to files: a folder or a file for each language."""
