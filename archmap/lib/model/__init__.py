"""Typed, frozen values that cross stages."""
