"""The networks of `--context topic`: the paper's topic model with Kneser-Ney smoothing, and
class 4-grams of two granularities, whose errors differ and so average out."""

from rescorer.dbn import Derived, Hidden, Mix, Model, Network, Observed, Switch, Table
from rescorer.dbn.network import Variable
from rescorer.lm.topic.text import Text
from rescorer.lm.topic.topics import find_topics, topic_table

_FINENESS = {"coarse": 3, "fine": 8}  # a third would gain 0.3%, for a fifth more time


def networks(text: Text) -> dict[str, Model]:
    classes = {name: class_model(text, fineness) for name, fineness in _FINENESS.items()}
    return {"tags": topic_model(text), **classes}


def topic_model(text: Text) -> Model:
    found = find_topics(text)
    tag = backing_off(text, Table(discounted=True), "tag[-1]", "word[-1]", "tag[-2]")
    by_tag = Table(["tag"])
    word = backing_off(text, by_tag, "tag[-1]", "word[-1]")
    with_topic = Mix([word, topic_table(by_tag)], ["tag"])
    variables: list[Variable] = [
        found.variable,
        Hidden("tag", text.tag_size, tag),
        Derived("content", ["tag"], text.is_content),
        Observed("word", text.size, Switch("content", [word, with_topic])),
    ]
    return text.fit(Network(variables, restart="word"), known=found.known)


def class_model(text: Text, fineness: float) -> Model:
    classes = text.classes(fineness)
    next_class = backing_off(text, Table(discounted=True), "class[-1]", "class[-2]", "class[-3]")
    variables: list[Variable] = [
        Hidden("class", int(classes.max()) + 1, next_class),
        Observed("word", text.size, backing_off(text, Table(["class"]), "class[-1]")),
    ]
    return text.fit(Network(variables, restart="word"), {"class": classes[text.train.words]})


def backing_off(text: Text, table: Table, *parents: str) -> Table:
    """Discounted tables on top of `table`, each with one more of `parents`."""
    least = 2 + len(text.train.words) // 1_000_000  # keeps large corpora's tables in bounds
    for parent in parents:
        table = Table([*table.parents, parent], backoff=table, discounted=True, least=least)
    return table
