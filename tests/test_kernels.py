import gc
import os
import subprocess
import sys
from pkgutil import resolve_name

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer import Rescorer
from rescorer.engine.second_process import compile_share
from rescorer.kernels import cache
from rescorer.kernels.beside import LAST_KERNELS
from rescorer.kernels.compiled import inner, kernel
from rescorer.kernels.sorting import best_first

KERNEL = """
from rescorer.kernels.compiled import kernel
from mine.constants import STEP

@kernel
def step(number):
    return number + STEP

print(step(1), sum(step.stats.cache_hits.values()))
"""


@pytest.fixture(params=["package", "namespace package"])
def run(request, tmp_path):
    """Runs a kernel of a package in a new process. Gives its answer, and whether it was cached."""
    (tmp_path / "mine").mkdir()
    if request.param == "package":
        (tmp_path / "mine" / "__init__.py").touch()
    (tmp_path / "mine" / "stepping.py").write_text(KERNEL)

    def run(step, cache):
        (tmp_path / "mine" / "constants.py").write_text(f"STEP = {step}")
        command = [sys.executable, "-B", "-c", "import mine.stepping"]
        env = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
        done = subprocess.run(command, cwd=tmp_path, env=env, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done.stdout.split()

    return run


def test_a_kernel_is_cached_until_a_constant_that_it_imports_changes(run, tmp_path):
    answers = [run(step, tmp_path / "cache") for step in (1, 1, 5)]
    assert answers == [["2", "0"], ["2", "1"], ["6", "0"]]


def test_a_kernel_runs_where_no_cache_can_be_written(run, tmp_path):
    (tmp_path / "file").touch()
    assert run(1, tmp_path / "file" / "cache") == ["2", "0"]


def test_a_callee_is_compiled_once_whatever_constants_its_callers_give(monkeypatch):
    monkeypatch.setattr(cache, "folders", list)

    @inner
    def plus(number, step):
        return number + step

    @inner
    def plus_three(number):
        return plus(plus(number, 1), 2)

    assert kernel(lambda number: plus(plus_three(number), 4))(10) == 17
    assert len(plus.copy.signatures) == 1
    assert gc.isenabled()


@given(st.lists(st.integers(-3, 3), max_size=40))
def test_best_first_is_a_stable_sort(values):
    scores = np.array(values, float)
    assert best_first(scores).tolist() == np.argsort(-scores, kind="stable").tolist()


@pytest.mark.parametrize("command", LAST_KERNELS)
def test_the_second_process_compiles_the_kernel_that_says_it_is_not_needed(command):
    compile_share(command)
    assert resolve_name(LAST_KERNELS[command]).signatures


def test_the_second_process_compiles_for_the_types_that_a_real_list_has():
    names = ("comparing._compare_words", "foreign._is_strange", "scoring._lm_columns")
    kernels = [resolve_name(f"rescorer.engine.{name}") for name in names]
    Rescorer.load().rescore({"hypotheses": [{"text": "turn on"}, {"text": "turn"}]})
    before = [kernel.signatures for kernel in kernels]
    compile_share("rescore")
    assert [kernel.signatures for kernel in kernels] == before
