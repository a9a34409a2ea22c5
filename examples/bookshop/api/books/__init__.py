"""The catalogue of books."""
