"""Public data sets, downloaded once into a cache."""
