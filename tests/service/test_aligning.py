import os

from rescorer.acoustics import forced_alignment
from rescorer_service.work.aligning import aligning_apart


def test_the_aligner_runs_in_another_process_which_is_replaced_if_it_dies():
    with aligning_apart():
        first = forced_alignment.run_aligner(os.getpid)
        assert forced_alignment.run_aligner(os._exit, 1) is None
        second = forced_alignment.run_aligner(os.getpid)
    assert None not in (first, second)
    assert len({first, second, os.getpid()}) == 3
    assert forced_alignment.run_aligner(os.getpid) == os.getpid()
