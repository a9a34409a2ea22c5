"""ArchMap reads a project's source, never runs it, and keeps a map of it."""

__version__ = "1.1.2"
