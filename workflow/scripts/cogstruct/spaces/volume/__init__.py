"""Volumes: the common grid, the mask, resampling as FLIRT does it, and peaks."""
