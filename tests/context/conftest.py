import pytest

from examples import household
from rescorer.training.train import train


@pytest.fixture(scope="session")
def corpus():
    """Train, dev and test records of the synthetic household, without their N-best lists."""
    return [
        [{**record, "hypotheses": None} for record in household.speech(days)]
        for days in (range(30), range(30, 38), range(38, 44))
    ]


@pytest.fixture(scope="session")
def fit(corpus):
    """Train on the household, after `change` has rewritten each record."""

    def fit(context, change=dict, order=3, **settings):
        training, dev = (map(change, records) for records in corpus[:2])
        return train(training, dev, context=context, order=order, settings=settings)

    return fit


@pytest.fixture(scope="session")
def home(fit):
    return fit("time,place,prosody", region_rooms=household.REGION_ROOMS)
