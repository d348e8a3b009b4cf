"""A model and a case as PyTorch sees them: one module per kind of input."""
