"""The Python half of `poolcheck init --from`: it reads a problem and traces it."""
