"""Reads SQL text, whether it is a file or a string in code."""
