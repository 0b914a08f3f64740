"""Checks of maps and outcomes, for training and decoding alike."""
