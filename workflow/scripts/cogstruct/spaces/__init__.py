"""Where the values of a map lie. Nothing outside this folder asks which kind of space it has."""
