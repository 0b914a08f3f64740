"""Reading images: their names, headers, orientation and values."""
