"""Two coding agents hand work to each other through files in a git repository."""

__version__ = "0.1.0"

FORMAT = 1
"""The version of everything that relay stores: events, STATE.json and backups."""
