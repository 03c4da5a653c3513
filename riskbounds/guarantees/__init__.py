"""What the theory guarantees for a model and its hyperparameters."""
