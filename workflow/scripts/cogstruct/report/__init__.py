"""Figures and the page. They draw what the tables say and compute no statistic."""
