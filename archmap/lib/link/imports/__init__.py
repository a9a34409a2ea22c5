"""Imports, resolved as each language resolves them."""
