"""What the report and the page call each score and context."""

PLAIN_NAMES = {
    "first_pass": "first pass",
    "first_pass_lm": "first pass's LM",
    "lm": "language model",
    "words": "length",
    "oov": "unknown words",
    "unigram": "word frequency",
    "old_lm": "replaced LM",
    "guard": "unearned lead",
    "kenlm": "KenLM",
    "time_place": "time and place",
}


def plain_name(name: str) -> str:
    return PLAIN_NAMES.get(name, name.replace("_", " "))
