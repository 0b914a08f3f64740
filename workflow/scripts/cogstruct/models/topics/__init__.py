"""Topic models. They know arrays only."""
