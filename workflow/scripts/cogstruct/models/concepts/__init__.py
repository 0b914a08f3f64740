"""The concept model: a map is a sum of topics that tasks share. It knows arrays only."""
