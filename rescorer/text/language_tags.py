"""Language tags as recognizers write them."""

_NO_CLAIM = ("", "und", "mul", "mis", "zxx", "auto", "unknown", "multi", "x")
_SAME = {"eng": "en", "english": "en", "nb": "no", "nn": "no", "iw": "he", "in": "id"}


def primary(tag: str) -> str:
    """`en` for `en-US`, `EN_us` and `english`."""
    first = tag.strip().replace("_", "-").partition("-")[0].lower()
    return _SAME.get(first, first)


def claimed(tag: str | None) -> str | None:
    """The tag, unless it names no language, as `auto` does."""
    return tag if tag and primary(tag) not in _NO_CLAIM else None
