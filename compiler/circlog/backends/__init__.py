"""Ways to turn a model into an arithmetic circuit."""

APPROXIMATE = "\nOr ask for bounds and an estimate, with query --approximate."
"""Ends the message for a model that is too wide."""
