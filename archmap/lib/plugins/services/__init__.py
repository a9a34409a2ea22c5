"""Caches, queues, other stores, the environment, and entry points that are no routes."""
