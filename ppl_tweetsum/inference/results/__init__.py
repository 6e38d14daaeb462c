"""What follows from an estimate: the posterior, predictions, simulations and diagnostics."""
