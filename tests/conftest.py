import pytest
from hypothesis import HealthCheck, settings

from rescorer import Rescorer
from tests.support.toy import arpa

settings.register_profile(
    "seeded",
    derandomize=True,
    deadline=None,
    max_examples=40,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


@pytest.fixture(scope="session", autouse=True)
def _own_data_folder(tmp_path_factory):
    """No test may touch the user's profiles."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RESCORER_DATA", str(tmp_path_factory.mktemp("data")))
        yield


@pytest.fixture
def load_arpa(tmp_path):
    def load(text):
        path = tmp_path / "model.arpa"
        path.write_bytes(text if isinstance(text, bytes) else text.encode())
        return Rescorer.load(path)

    return load


@pytest.fixture(scope="session")
def toy_path(tmp_path_factory):
    path = tmp_path_factory.mktemp("toy") / "toy.arpa"
    path.write_text(arpa())
    return path


@pytest.fixture(scope="session")
def toy(toy_path):
    return Rescorer.load(toy_path)


@pytest.fixture(scope="session")
def builtin():
    return Rescorer.load()
