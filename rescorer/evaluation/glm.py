"""NIST's global mapping (GLM) files, applied as its `hubscr.pl` does before it runs sclite.

A rule is `A => B`, or `A => B / C __ D` for an A between C and D. At each character the first rule
that fits is applied. Hyphenated words are then split.
"""

import re
from collections.abc import Sequence
from typing import NamedTuple

from rescorer.errors import InputError
from rescorer.formats.source import Source

_SETTING = re.compile(r"""\*\s*(\w+)\W+?["']([^"']*)["']""")
_SECTION = re.compile(r';;\s+INPUT_DEPENDENT_APPLICATION\s*=\s*"([^"]*)"')
_HYPHEN = re.compile(r"(?<=[^( ])-(?=[^) ])")
_OPTIONAL = re.compile(r"\(([^()]*)\)")
_WORD = re.compile(r"[^\s{}/@]+")


class _Rule(NamedTuple):
    written: str
    meant: str
    before: str
    after: str
    applies_to: re.Pattern[str]


class Glm:
    def __init__(self, source: Source) -> None:
        self._rules: list[_Rule] = []
        settings, comment, section = {}, None, re.compile("")
        for number, line in source.lines():
            if not line.strip():
                continue
            if comment is None:  # the first line shows the mark, unless it is a rule or setting
                is_comment = "=>" not in line and not line.lstrip().startswith("*")
                comment = line.split()[0] if is_comment else ";;"
            if found := _SECTION.match(line):
                try:
                    section = re.compile(found[1].lower())
                except re.error as error:
                    raise InputError(f"{source.place(number)}: not a pattern: {error}") from None
            line = line.partition(comment)[0].strip()
            if line.startswith("*") and "=>" not in line:
                if found := _SETTING.match(line):
                    settings[found[1].lower()] = found[2].lower() in ("t", "yes", "true")
            elif line:
                self._rules.append(_Rule(*_fields(line, source.place(number)), section))
        if not self._rules:
            raise InputError(f"{source}: there are no rules, such as `CANCELLED => CANCELED`")
        self._copies = settings.get("copy_no_hit", True)
        self._fold = str if settings.get("case_sensitive", False) else str.upper

    def rewritten(self, texts: Sequence[str], side: str, layout: str) -> list[str]:
        """`side` is `ref` or `hyp`. In CTM each word is rewritten alone."""
        kind, fold = layout if layout in ("ctm", "stm") else "trn", self._fold
        rules = [
            rule._replace(
                written=fold(rule.written), before=fold(rule.before), after=fold(rule.after)
            )
            for rule in self._rules
            if rule.applies_to.search(side) or rule.applies_to.search(kind)
        ]
        short = [rule for rule in rules if len(rule.written) == 1]
        heads = {rule.written[:2] for rule in rules} - {rule.written for rule in short}
        by_head = {
            head: [one for one in rules if head.startswith(one.written[:2])] for head in heads
        }
        parts = [text.split() if kind == "ctm" else [text] for text in texts]
        done = {
            part: self._rewrite(part, by_head, short)
            for part in {one for its in parts for one in its}
        }
        return [" ".join(done[part] for part in its) for its in parts]

    def _rewrite(self, text: str, by_head: dict[str, list[_Rule]], short: list[_Rule]) -> str:
        text = f" {' '.join(text.upper().replace('(', '( ').replace(')', ' )').split())} "
        pieces, at = [], 0
        while at < len(text):
            for written, meant, before, after, _ in by_head.get(text[at : at + 2], short):
                if text.startswith(written + after, at) and text.endswith(before, 0, at):
                    pieces.append(meant)
                    at += len(written)
                    break
            else:
                pieces.append(text[at] * self._copies)
                at += 1
        text = _HYPHEN.sub(" ", "".join(pieces))
        return _OPTIONAL.sub(lambda inside: _WORD.sub(r"(\g<0>)", inside[1]), text).strip()


def _fields(line: str, place: str) -> tuple[str, str, str, str]:
    """What is written, what is meant, and what must come before and after."""
    written, arrow, meant = line.partition("=>")
    before = after = ""
    if "__" in meant:
        meant, _, after = meant.rpartition("__")
        meant, arrow, before = meant.rpartition("/")
    written, meant, before, after = map(_unbracketed, (written, meant, before, after))
    if not arrow or not written:
        raise InputError(f"{place}: expected a GLM rule, `A => B` or `A => B / C __ D`")
    return written, meant, before, after


def _unbracketed(field: str) -> str:
    field = field.strip()
    return field[1:-1] if len(field) > 1 and field[0] + field[-1] in ("[]", "''") else field
