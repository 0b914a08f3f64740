"""The concept model: a map is a non-negative mixture of signed topics. It knows arrays only."""
