import pytest

from tests.service.toy import write_arpa
from tests.support.serving import serving


@pytest.fixture(scope="package")
def toy_arpa(tmp_path_factory):
    return write_arpa(tmp_path_factory.mktemp("toy") / "toy.arpa")


@pytest.fixture(scope="package")
def service(toy_arpa):
    """One worker with default settings."""
    with serving("--model", toy_arpa) as running:
        yield running


@pytest.fixture
def client(service):
    return service.client
