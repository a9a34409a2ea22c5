"""What test runners collect and load, from their settings and from the commands that start them."""
