"""Models of arrays: they know nothing of files or studies. registry.py lists them."""
