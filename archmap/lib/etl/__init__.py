"""ETL projects: their rules, their registry, and what their configuration really does."""
