"""The concept atlas: learning it from published peaks, and naming maps with it."""
