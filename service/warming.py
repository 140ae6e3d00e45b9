"""Compiling, before the port opens, the kernels that routes use and a model does not."""

from service.wer import count_errors


def warm_routes() -> None:
    for rule in (b"edit-distance", b"sclite"):
        count_errors(
            b'{"references": ["a"], "hypotheses": ["b"], "cer": true, "rule": "%b"}' % rule
        )
