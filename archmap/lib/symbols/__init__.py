"""The graph of files, functions, classes and routes, and its assembly."""
