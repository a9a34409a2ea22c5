"""Orchestrators and configuration frameworks of data pipelines."""
