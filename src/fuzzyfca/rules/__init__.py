"""Implications, association rules and attribute exploration."""
