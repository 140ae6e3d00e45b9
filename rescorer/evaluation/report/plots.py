"""The report's plots, as SVG. Their colours come from the style sheet."""

import math
from collections.abc import Callable, Mapping, Sequence
from html import escape
from typing import NamedTuple

from rescorer.evaluation.findings import Contribution, Points
from rescorer.evaluation.report.tables import points

_WIDTH, _HEIGHT = 480, 290
_LEFT, _RIGHT, _TOP, _BOTTOM = 56, 464, 30, 246
_NAMES_WIDTH, _VALUES_WIDTH = 130, 48


class Axis(NamedTuple):
    ticks: list[float]
    label: Callable[[float], str]

    @staticmethod
    def covering(values: Sequence[float], label: Callable[[float], str], least: float) -> "Axis":
        """About five round ticks, no closer together than `least`."""
        rough = max((max(values) - min(values)) / 5, least)
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * times for times in (1, 2, 5, 10) if power * times >= rough)
        first = math.floor(round(min(values) / step, 6))
        last = max(math.ceil(round(max(values) / step, 6)), first + 1)
        return Axis([step * count for count in range(first, last + 1)], label)

    def place(self, value: float, begin: float, end: float) -> float:
        share = (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0])
        return round(begin + share * (end - begin), 1)


def lines(
    title: str,
    x_title: str,
    series: Mapping[str, Points],
    guides: Mapping[str, Points],
    least_x: float = 1e-6,
) -> str:
    """Rates against some number. Series are marked lines, and guides are dashed ones."""
    everything = [point for line in (*series.values(), *guides.values()) for point in line]
    xs = Axis.covering([x for x, _ in everything], "{:.3g}".format, least_x)
    ys = Axis.covering([y for _, y in everything], lambda rate: f"{100 * rate:.4g}%", 0.0005)
    parts = _vertical_grid(xs, _LEFT, _RIGHT, x_title)
    for tick in ys.ticks:
        y = ys.place(tick, _BOTTOM, _TOP)
        parts += [
            _line(_LEFT, y, _RIGHT, y, "grid"),
            _text(_LEFT - 8, y + 4, ys.label(tick), "end"),
        ]
    styles = [f"series{number}" for number in range(len(series))][::-1] + ["guide"] * len(guides)
    legend = _LEFT
    for (name, line), style in zip({**series, **guides}.items(), styles, strict=True):
        placed = [(xs.place(x, _LEFT, _RIGHT), ys.place(y, _BOTTOM, _TOP)) for x, y in line]
        path = " ".join(f"{x},{y}" for x, y in placed)
        parts.append(f'<polyline class="{style}" points="{path}"/>')
        parts += [
            f'<circle class="{style}" cx="{x}" cy="{y}" r="3">'
            f"<title>{value:.3g}: {rate:.2%}</title></circle>"
            for (x, y), (value, rate) in zip(placed, line, strict=True)
            if name in series
        ]
        parts += [_line(legend, 10, legend + 18, 10, style), _text(legend + 24, 14, name, "start")]
        legend += 40 + 7 * len(name)
    return _svg(title, parts)


def bars(title: str, contributions: Sequence[Contribution]) -> str:
    """Each contribution's gain, with its interval."""
    spans = [one.gain.interval or (one.gain.absolute,) * 2 for one in contributions]
    values = [0.0, *(end for span in spans for end in span)]
    xs = Axis.covering(values, lambda gain: f"{100 * gain:.3g}", 0.0001)
    right = _RIGHT - _VALUES_WIDTH
    parts = _vertical_grid(xs, _NAMES_WIDTH, right, "points of WER lost without it")
    pitch = min(36, (_BOTTOM - _TOP) / max(len(spans), 1))
    for row, (one, span) in enumerate(zip(contributions, spans, strict=True)):
        y = round(_TOP + pitch * (row + 0.5), 1)
        zero, end, low, high = (
            xs.place(value, _NAMES_WIDTH, right) for value in (0, one.gain.absolute, *span)
        )
        style = "unsure" if not one.gain.significant else "helps" if end > zero else "hurts"
        parts += [
            _text(_NAMES_WIDTH - 8, y + 4, one.name[:18], "end"),
            _line(zero, y, end, y, f"bar {style}"),
            _line(low, y, high, y, "whisker"),
            _text(_RIGHT + 8, y + 4, points(one.gain.absolute), "end"),
        ]
    return _svg(title, parts)


def _vertical_grid(axis: Axis, left: int, right: int, title: str) -> list[str]:
    parts = [_text((left + right) / 2, _HEIGHT - 6, title, "middle")]
    for tick in axis.ticks:
        x = axis.place(tick, left, right)
        parts += [
            _line(x, _TOP, x, _BOTTOM, "grid"),
            _text(x, _BOTTOM + 17, axis.label(tick), "middle"),
        ]
    return parts


def _line(x1: float, y1: float, x2: float, y2: float, style: str) -> str:
    return f'<line class="{style}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'


def _text(x: float, y: float, text: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y:.1f}" text-anchor="{anchor}">{escape(text)}</text>'


def _svg(title: str, parts: list[str]) -> str:
    frame = f'viewBox="0 0 {_WIDTH} {_HEIGHT}" role="img" aria-label="{escape(title)}"'
    return f"<svg {frame}>{''.join(parts)}</svg>"
