"""pytest's entry point."""
