"""Initialisation, training and measures, on (units, features) arrays of weights."""
