"""Folds, selection, scores and the statistics that say how far to trust them."""
