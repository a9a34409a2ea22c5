"""Settings, the file walk, roles and decoding: the only reader of the project."""
