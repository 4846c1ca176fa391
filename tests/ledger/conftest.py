import pytest

from tests.ledger.helpers import opened


@pytest.fixture
def ledger(project):
    with opened(project) as found:
        yield found
