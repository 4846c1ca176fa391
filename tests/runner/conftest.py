from tests.clients.harness import clients

__all__ = ["clients"]
