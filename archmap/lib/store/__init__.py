"""The output folder and its formats: the only writer."""
