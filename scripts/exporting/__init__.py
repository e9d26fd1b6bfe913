"""What scripts/export-network runs: a module for each source of networks."""
