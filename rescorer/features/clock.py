"""The speaker's wall clock as numbers that a decision tree can split on."""

import math

from rescorer.timestamps import parse_with_hour

# The last four measure nearness to an hour, so one split can take in both sides of midnight.
CLOCK_FEATURES = ("year", "month", "day", "weekday", "hour", "near 0", "near 3", "near 6", "near 9")
WEEKDAY, HOUR = CLOCK_FEATURES.index("weekday"), CLOCK_FEATURES.index("hour")

_RADIANS_PER_HOUR = math.pi / 12


def clock_features(timestamp: str) -> tuple[float, ...]:
    """`CLOCK_FEATURES`, to the minute, in the zone in which the timestamp is written.

    For a date alone, those from HOUR on are NaN.
    """
    when, known_hour = parse_with_hour(timestamp)
    hour = math.nan if known_hour is None else known_hour
    nearness = [math.cos((hour - centre) * _RADIANS_PER_HOUR) for centre in (0, 3, 6, 9)]
    return when.year, when.month, when.day, when.weekday(), hour, *nearness
