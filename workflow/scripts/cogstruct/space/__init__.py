"""The common grid, the mask, and resampling as FLIRT does it."""
