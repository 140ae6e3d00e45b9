import pytest


@pytest.fixture
def combine(builtin):
    """Rescore texts as sources a, b, c..."""

    def combine(*texts, **fields):
        hypotheses = [
            {"source": source, **({"text": one} if isinstance(one, str) else one)}
            for source, one in zip("abcdefgh", texts, strict=False)
        ]
        return builtin.rescore({"hypotheses": hypotheses, **fields})

    return combine
