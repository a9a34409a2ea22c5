"""From a requirement to the code that it will touch, and how well that was predicted."""
