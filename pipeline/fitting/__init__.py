"""Fitting a scorer, for an experiment or for a saved model."""
