"""Comparing two logs."""
