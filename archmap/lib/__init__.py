"""The stages of the pipeline. Each knows `model` and `graph`, and none knows another."""
