"""Flame graphs, plots and the page."""
