"""What an edit changed, what depends on it, and which tests to run."""
