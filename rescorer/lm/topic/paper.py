"""The models of Wiggers and Rothkrantz (2006), smoothed as there, by deleted interpolation."""

from collections.abc import Sequence

import numpy as np

from rescorer.dbn import Derived, Hidden, Mix, Model, Network, Observed, Switch, Table
from rescorer.dbn.network import Distribution, Variable
from rescorer.lm.topic.text import Text
from rescorer.lm.topic.topics import find_topics, topic_table

# Counts the words so far, up to 2. It starts again with each sentence.
POSITION = Derived("position", ["position[-1]"], np.array([1, 2, 2]))


def bigram(text: Text) -> Model:
    word = interpolated(orders([], ["word[-1]"]))
    return text.fit(Network([POSITION, Observed("word", text.size, word)], restart="word"))


def trigram(text: Text) -> Model:
    word = interpolated(orders([], ["word[-1]", "word[-2]"]))
    return text.fit(Network([POSITION, Observed("word", text.size, word)], restart="word"))


def tag_classes(text: Text) -> Model:
    """Hidden tags follow each other, and a word depends on its tag alone."""
    tag = Hidden("tag", text.tag_size, interpolated(orders([], ["tag[-1]", "tag[-2]"])))
    word = Observed("word", text.size, Table(["tag"]))
    return text.fit(Network([POSITION, tag, word], restart="word"))


def tags_and_trigram(text: Text) -> Model:
    word = Observed("word", text.size, interpolated(orders(["tag"], ["word[-1]", "word[-2]"])))
    return text.fit(Network([POSITION, _tag(text), word], restart="word"))


def topic_model(text: Text, topics: int = 64) -> Model:
    """As `tags_and_trigram`, but content words also depend on the topic."""
    found = find_topics(text, topics)
    tables = orders(["tag"], ["word[-1]", "word[-2]"])
    with_topic = interpolated(tables, topic_table(tables[0]))
    word = Switch("content", [interpolated(tables), with_topic])
    variables: list[Variable] = [
        POSITION,
        found.variable,
        _tag(text),
        Derived("content", ["tag"], text.is_content),
        Observed("word", text.size, word),
    ]
    return text.fit(Network(variables, restart="word"), known=found.known)


def orders(given: Sequence[str], history: Sequence[str]) -> list[Table]:
    """Relative frequencies with more and more of `history`. Each stands in for the next one's
    unseen contexts."""
    tables = [Table(given)]
    for length in range(1, len(history) + 1):
        tables.append(Table([*given, *history[:length]], backoff=tables[-1]))
    return tables


def interpolated(tables: Sequence[Table], *others: Distribution) -> Switch:
    """A sentence's first word has no use for the longer histories."""
    return Switch("position[-1]", [Mix([*tables[:2], *others]), Mix([*tables, *others])])


def _tag(text: Text) -> Hidden:
    """Predicted from the previous tags and the previous word."""
    by_tags = orders([], ["tag[-1]", "tag[-2]"])
    by_word = Table(["tag[-1]", "word[-1]"], backoff=by_tags[1])
    by_both = Table(["tag[-1]", "word[-1]", "tag[-2]"], backoff=by_word)
    return Hidden("tag", text.tag_size, interpolated([*by_tags, by_word, by_both]))
