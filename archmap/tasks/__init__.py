"""The doit graph: thin declarations that hand values from one stage to the next."""
