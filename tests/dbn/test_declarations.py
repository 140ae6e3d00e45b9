import numpy as np
import pytest

from rescorer.dbn import (
    Derived,
    Hidden,
    Mix,
    Network,
    Observed,
    Sticky,
    Switch,
    Table,
    build,
    reestimate,
    train,
)
from rescorer.dbn.em import mean_logprob
from rescorer.errors import InputError

WORDS = np.array([1, 2, 0, 1, 3, 0, 1, 2, 2, 0])


def language_model(distribution, *others, size=4):
    return Network([*others, Observed("word", size, distribution)], restart="word")


def after(model, *history):
    return model.predict("word", {"word": np.array(history, int)})


def test_relative_frequencies_and_an_unseen_context():
    model = build(language_model(Table(["word[-1]"], backoff=Table()), size=5), {"word": WORDS})
    assert after(model, 1) == pytest.approx([0, 0, 2 / 3, 1 / 3, 0])
    assert after(model, 1, 2, 0) == pytest.approx(after(model))
    assert np.isnan(after(model, 4)).all()  # nothing follows the impossible


def test_a_rare_context_defers_to_the_backoff():
    model = build(language_model(Table(["word[-1]"], backoff=Table(), least=2)), {"word": WORDS})
    assert after(model, 1, 3) == pytest.approx([0.3, 0.3, 0.3, 0.1])
    assert after(model, 1, 2) == pytest.approx([2 / 3, 0, 1 / 3, 0])


def test_below_a_discounted_table_each_context_counts_once():
    bigram = Table(["word[-1]"], backoff=Table(name="unigram"), discounted=True)
    model = build(language_model(bigram), {"word": WORDS})
    keys, probability = model.entries("unigram")
    assert probability[np.argsort(keys), 0] == pytest.approx(np.array([2, 1, 2, 1, 0]) / 6)
    assert after(model, 1).min() > 0
    assert after(model, 1).sum() == pytest.approx(1)


def test_a_position_counter_switches_tables_and_starts_again():
    position = Derived("position", ["position[-1]"], np.array([1, 2, 2]))
    word = Switch("position[-1]", [Table(), Table(), Table()])
    model = build(language_model(word, position), {"word": WORDS})
    assert after(model, 1, 2, 0) == pytest.approx([0, 1, 0, 0])
    assert after(model, 1) == pytest.approx([0, 0, 2 / 3, 1 / 3])
    assert after(model, 1, 2, 2) == pytest.approx([3 / 4, 0, 1 / 4, 0])


def test_tied_tables_pool_their_counts():
    network = Network([Observed(name, 2, Table(name="coin")) for name in "ab"])
    model = build(network, {"a": np.array([0, 0]), "b": np.array([0, 1])})
    toss = {"a": np.array([1]), "b": np.array([0])}
    assert model.forward(toss).probability == pytest.approx([1 / 4 * 3 / 4])
    assert reestimate(model, [toss], ["coin"]).forward(toss).probability == pytest.approx([1 / 4])


def test_a_word_narrows_down_its_tags():
    tag = Hidden("tag", 4, Table(["tag[-1]"], discounted=True))
    model = build(language_model(Table(["tag"]), tag), {"word": WORDS, "tag": WORDS})
    assert len(model.trellis({"word": WORDS}).ends) == len(WORDS)
    assert np.diff(model.candidate_bounds).max() == 1


def test_em_finds_a_mix_and_dev_stops_it():
    coins = [Table(start=np.array(one)) for one in ([0.9, 0.1], [0.1, 0.9])]
    model = build(Network([Observed("toss", 2, Mix(coins, name="which"))]))
    tosses, opposite = [{"toss": np.array([0, 0, 0, 1])}], [{"toss": np.array([1, 1, 1, 0])}]
    learned = train(model, tosses, tosses, ["which"])
    assert mean_logprob(learned, tosses) > mean_logprob(model, tosses)
    assert learned.rows("which")[0] == pytest.approx([0.8125, 0.1875], abs=0.03)
    assert train(model, tosses, opposite, ["which"]) is model


def test_a_carried_belief_continues_the_chain():
    by_topic = Table(["topic"], start=np.array([[0.2, 0.6, 0.1, 0.1], [0.2, 0.1, 0.4, 0.3]]))
    model = build(language_model(by_topic, Sticky("topic", 2, 0.1)))
    carried = model.forward({"word": WORDS[:3]}).sticky_after(2)
    rest = model.forward({"word": WORDS[3:]}, start=carried).probability
    assert rest == pytest.approx(model.forward({"word": WORDS}).probability[3:])


@pytest.mark.parametrize(
    ("declare", "message"),
    [
        (lambda: language_model(Table(["tag"])), "'word': its parent 'tag' must be declared"),
        (lambda: language_model(Table(["word"])), "before it"),
        (lambda: language_model(Table(), Hidden("word", 2, Table())), "same name"),
        (lambda: language_model(Table(["t[-1]"]), Sticky("t", 2)), "in its slice"),
        (lambda: language_model(Table(), Sticky("t", 2), Sticky("u", 2)), "only one"),
        (lambda: language_model(Table(start=np.ones(3) / 3)), r"shape \(4,\)"),
        (lambda: language_model(Table(start=np.ones(4))), "at most 1"),
        (lambda: language_model(Mix([])), "at least one case"),
        (lambda: language_model(Table(["word[-1]"] * 4), size=10**5), "too many combinations"),
        (lambda: language_model(Table(), Derived("d", ["d[-1]"], np.array([2]))), "shape"),
        (lambda: language_model(Table(), Hidden("tag", 2, Table())), "'tag' needs labels"),
        (lambda: language_model(Table(), size=3), "below its size"),
        (lambda: Network([Observed("word", 4, Table())], restart="end"), "`restart`"),
        (lambda: language_model(Table(["word[-1]"], backoff=Table(name="t"), name="t")), "tied"),
    ],
)
def test_a_wrong_declaration_is_explained(declare, message):
    with pytest.raises(InputError, match=message):
        build(declare(), {"word": WORDS})


@pytest.mark.parametrize(
    ("words", "parent", "start"),
    [
        ([4], [-1], None),
        ([-1], [-1], None),
        ([1], [0], None),
        ([1, 1], [-1], None),
        ([1], [-1], [1, 0]),
    ],
)
def test_no_unchecked_index_reaches_the_kernel(words, parent, start):
    model = build(language_model(Table()), {"word": WORDS})
    with pytest.raises(InputError, match="does not fit"):
        model.forward({"word": np.array(words)}, np.array(parent), start)
