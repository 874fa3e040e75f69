"""Language identification and the learned scorers: fit, save, score. No Beam."""
