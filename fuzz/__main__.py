"""Fuzz one reader with atheris: python -m fuzz TARGET [-max_total_time=300] [libFuzzer options]

A reader may refuse its input with an InputError. Anything else that it raises is a finding, and
kernels are compiled afresh with bounds checks, so that a stray index raises too.
"""

import os
import sys
import warnings
from contextlib import suppress
from pathlib import Path
from tempfile import gettempdir

import atheris

_WORK = Path(os.environ.get("FUZZ_FOLDER") or Path(gettempdir(), f"rescorer-fuzz-{os.getuid()}"))
_OPTIONS = ["-max_total_time=300", "-max_len=4096", "-timeout=120", "-rss_limit_mb=2048"]


def main() -> None:
    os.environ.update(NUMBA_BOUNDSCHECK="1", NUMBA_CACHE_DIR=str(_WORK / "kernels"))
    _WORK.mkdir(mode=0o700, exist_ok=True)
    from fuzz.targets import TARGETS
    from rescorer.errors import InputError

    if len(sys.argv) < 2 or sys.argv[1] not in TARGETS:
        sys.exit(f"{__doc__}\nTargets: {', '.join(TARGETS)}")
    name, target = sys.argv[1], TARGETS[sys.argv[1]]
    corpus = _WORK / name
    corpus.mkdir(exist_ok=True)
    for number, seed in enumerate(target.seeds()):
        target.run(seed)
        (corpus / f"seed-{number}").write_bytes(seed)
    words = _WORK / f"{name}.dict"
    words.write_text("".join(f'"{_escaped(word)}"\n' for word in target.dictionary.split()))
    _instrument()

    def run(data: bytes) -> None:
        with suppress(InputError):
            target.run(data)

    warnings.simplefilter("error", RuntimeWarning)  # NumPy's would reach the user's terminal
    places = [f"-dict={words}", f"-artifact_prefix={_WORK}/{name}-", str(corpus)]
    atheris.Setup([sys.argv[0], *_OPTIONS, *sys.argv[2:], *places], run)
    atheris.Fuzz()


def _instrument() -> None:
    """Trace the plain functions only: Numba cannot compile a function that has been traced."""
    for name, module in list(sys.modules.items()):
        if name.startswith("rescorer."):
            for value in vars(module).values():
                if type(value) is type(main) and value.__module__ == name:
                    atheris.instrument_func(value)


def _escaped(word: str) -> str:
    return "".join(f"\\x{byte:02x}" for byte in word.encode())


if __name__ == "__main__":
    main()
