"""The stages of the pipeline. Each knows `model`, `graph` and `workers`, and none knows another."""
