"""The speaker's wall clock as numbers that a decision tree can split on."""

import math

from rescorer.timestamps import parse_timestamp

# The last four measure nearness to an hour, so one split can take in both sides of midnight.
CLOCK_FEATURES = ("year", "month", "day", "weekday", "hour", "near 0", "near 3", "near 6", "near 9")
WEEKDAY, HOUR = CLOCK_FEATURES.index("weekday"), CLOCK_FEATURES.index("hour")

_RADIANS_PER_HOUR = math.pi / 12


def clock_features(timestamp: str) -> tuple[float, ...]:
    """`CLOCK_FEATURES`, to the minute, in the zone in which the timestamp is written."""
    when = parse_timestamp(timestamp)
    hour = when.hour + when.minute / 60
    nearness = [math.cos((hour - centre) * _RADIANS_PER_HOUR) for centre in (0, 3, 6, 9)]
    return when.year, when.month, when.day, when.weekday(), hour, *nearness
