from itertools import accumulate
from operator import or_

from hypothesis import given
from hypothesis import strategies as st

from rescorer.profiles.growing import Growing


@given(st.lists(st.dictionaries(st.integers(0, 40), st.integers(), max_size=6), max_size=30))
def test_every_copy_stays_what_a_dict_would_be(additions):
    copies, dicts = (list(accumulate(additions, or_, initial=empty)) for empty in (Growing(), {}))
    for copy, expected in zip(copies, dicts, strict=True):
        assert (list(copy.items()), len(copy)) == (list(expected.items()), len(expected))
        assert [key in copy for key in range(41)] == [key in expected for key in range(41)]
