"""Bayesian structure learning (Park et al., 2013). It knows arrays only."""
