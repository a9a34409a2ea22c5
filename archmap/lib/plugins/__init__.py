"""What is particular to a library. The rest of ArchMap names none."""
