"""The words for a number, by the Unicode CLDR's rules for its language."""

from functools import cache

from rescorer.text.language_tags import primary

_LONGEST = 15  # A longer number is said digit by digit.
_OTHER_CODES = {"cmn": "zh", "tl": "fil"}


def rules_for(tag: str) -> str | None:
    """The rules for a BCP 47 tag: those of its region or script, if any, else its language's."""
    language = _OTHER_CODES.get(primary(tag), primary(tag))
    rest = tag.replace("_", "-").lower().split("-", 3)[1:3]
    if language == "zh" and {"tw", "hk"} & set(rest):
        rest = ["hant"]
    names = [*(f"{language}_{part}" for part in rest), language]
    return next(filter(None, map(_known_rules().get, names)), None)


@cache
def _known_rules() -> dict[str, str]:
    from unicode_rbnf import RbnfEngine

    return {name.lower(): name for name in RbnfEngine.get_supported_languages()}


class NumberWords:
    def __init__(self, rules: str) -> None:
        from unicode_rbnf import RbnfEngine

        self._engine = RbnfEngine.for_language(rules)
        self.language = rules.partition("_")[0]
        self._digits = [self._spelled(digit) for digit in range(10)]
        self.minus, self._point = self._beside_fives("-5"), self._beside_fives("5.5")

    def _beside_fives(self, number: str) -> str:
        """The word for this number's sign or point, which only some rule sets know."""
        five = self._digits[5]
        for rules in self._engine.rulesets:
            said = self._spelled(number, rules.removeprefix("spellout-"))
            if "cardinal" in rules and said.count(five) == number.count("5"):
                return said.replace(five, "")
        return ""

    def say(self, number: str, kind: str = "numbering") -> str:
        """Digits, perhaps with a decimal point or comma. `kind` names one of CLDR's rule sets."""
        whole, _, part = number.replace(",", ".").partition(".")
        if len(whole) > _LONGEST or (len(whole) > 1 and not int(whole[0])):
            said = self.by_digit(whole)
        else:
            said = self._spelled(int(whole), kind) if whole else ""
        return f"{said} {self._point} {self.by_digit(part)}" if part else said

    def by_digit(self, text: str) -> str:
        return " ".join(self._digits[int(digit)] for digit in text if digit.isdecimal())

    def _spelled(self, number: int | str, kind: str = "numbering") -> str:
        from unicode_rbnf.engine import RbnfError

        for rules in (f"spellout-{kind}", "spellout-numbering"):
            try:
                said = self._engine.format_number(number, ruleset_names=[rules]).text
            except (RbnfError, RecursionError):  # the rule sets differ from language to language
                continue
            if self.language in ("zh", "yue"):
                return said.replace("\u3007", "零")  # as transcripts of speech write zero
            return said.replace("-", " ") if self.language == "en" else said
        return str(number)
