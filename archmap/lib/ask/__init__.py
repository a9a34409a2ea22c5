"""The questions asked of the map: what an edit affects, what uses what, and what a requirement will touch."""
