import pytest

from rescorer.errors import InputError
from rescorer.records import parse_record
from rescorer.timestamps import parse_timestamp


@pytest.mark.parametrize("epoch", [1774132200, 1774132200.5, "1774132200", 1711090201234])
def test_an_epoch_number_needs_a_zone(epoch):
    with pytest.raises(InputError, match=r"epoch number.*time zone"):
        parse_record({"timestamp": epoch})


@pytest.mark.parametrize("text", ["1774132200+09:00", "1774132200000 +0900", "202603220730"])
def test_with_its_offset_it_gives_the_speakers_clock(text):
    assert parse_timestamp(text).strftime("%F %R") == "2026-03-22 07:30"
