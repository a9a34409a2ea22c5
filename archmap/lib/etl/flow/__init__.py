"""Follows values from YAML files through the code.

Unlike the linker's evaluator, which asks what a value is, this asks everywhere that a value may go. It
over-approximates, and a value that reaches a place that it cannot see into is recorded as lost, never dropped.

Each class adds one concern to the one before: Heap, Containers, Objects, Libraries, Calls, Expressions, Statements.
"""
