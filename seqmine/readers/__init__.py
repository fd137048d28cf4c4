"""Bytes to events or sequences."""
