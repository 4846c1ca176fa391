"""Unattended play: one fresh agent process per turn, with progress read from the ledger."""
