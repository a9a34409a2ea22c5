"""Borrowing and returning books, and late fees."""
