"""Existence constraints: which attributes require or exclude each other."""
