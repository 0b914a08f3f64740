"""Who each map is, which maps a fit may learn from, and how settings are chosen."""
