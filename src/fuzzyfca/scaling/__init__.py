"""From many-valued tables to contexts."""
