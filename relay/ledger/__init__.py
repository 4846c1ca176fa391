"""Events, the only authority, and everything that is folded from them apart from the baton."""
