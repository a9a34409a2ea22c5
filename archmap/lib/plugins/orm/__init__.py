"""Tables and collections, with the code that reads and writes them."""
