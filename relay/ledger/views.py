"""The tracked files that are folded from events other than the baton's."""

from relay.ledger.store import Ledger


def expected(ledger: Ledger) -> dict[str, str | None]:
    """Each view's text by its path in the workspace. None for a file that no event accounts for."""
    return {}
