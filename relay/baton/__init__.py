"""Whose turn it is, the documents that pass the ball, and the checklist that guards it."""
