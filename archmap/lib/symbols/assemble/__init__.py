"""Joins the findings of all files into the index."""
