"""Follows values from YAML files through the code.

A taint analysis. Unlike `evaluate`, which guesses a value's likeliest shape, it finds everywhere a value may go. It
over-approximates, and a value that reaches a place that it cannot see into is recorded as lost, never dropped.

`analysis.py` drives it to a fixed point, `interpreter.py` lists its parts, and `heap.py` holds all mutable state.
"""
