import math
from collections import defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from rescorer import Rescorer, train
from rescorer.formats.lattices import read_lattice
from tests.support.toy import LN10, PLAIN, texts

CORPUS = ["a b c", "a b b a", "c a b", "b c a c", "a a b c"]


def slf(links, times=None):
    """From (source, target, word, acoustic[, lm]). Node n is at n tenths of a second."""
    count = max(link[1] for link in links) + 1
    lines = [f"start=0 end={count - 1}", f"N={count} L={len(links)}"]
    lines += [f"I={node} t={node / 10}" for node in range(count)]
    for number, (source, target, word, acoustic, *lm) in enumerate(links):
        scores = f"a={acoustic}" + "".join(f" l={value}" for value in lm)
        lines.append(f"J={number} S={source} E={target} W={word} {scores}")
    return {"lattice": {"format": "slf", "data": "\n".join(lines)}, "scale": 1}


@st.composite
def lattices(draw):
    last = draw(st.integers(1, 5))
    nodes = st.integers(0, last)
    extra = draw(
        st.lists(st.tuples(nodes, nodes).filter(lambda pair: pair[0] < pair[1]), max_size=7)
    )
    word = st.sampled_from(["a", "b", "c", "a", "b", "c", "!NULL"])
    score = st.integers(-400, -1).map(lambda hundredths: hundredths / 100)
    pairs = [(node, node + 1) for node in range(last)] + extra
    of_node = ["!NULL", *(draw(word) for _ in range(last))] if draw(st.booleans()) else None
    words = [of_node[source] if of_node else draw(word) for source, _ in pairs]
    return [
        (*pair, said, draw(score), draw(score)) for pair, said in zip(pairs, words, strict=True)
    ]


def paths(links, node=0):
    onward = [link for link in links if link[0] == node]
    return [[link, *rest] for link in onward for rest in paths(links, link[1])] if onward else [[]]


def text_of(path):
    return " ".join(link[2] for link in path if link[2] != "!NULL")


def scores_as_lists(model, links, state=None, **fields):
    """Each path, and its score when it is sent as a list of one."""
    for path in paths(links):
        acoustic, lm = (sum(link[column] for link in path) for column in (3, 4))
        record = {"hypotheses": [{"text": text_of(path), "acoustic": acoustic, "lm": lm}], **fields}
        yield path, model.rescore(record, state).hypotheses[0].score


@pytest.fixture(scope="module")
def model():
    return train(CORPUS)


@pytest.fixture(scope="module")
def replacing(model, tmp_path_factory):
    folder = tmp_path_factory.mktemp("models")
    model.save(folder / "new")
    train(["c b a a", "b b c"], order=4, context="none").save(folder / "old")
    return Rescorer.load(folder / "new", first_pass_lm=folder / "old")


@given(links=lattices(), in_context=st.booleans(), subtract=st.booleans(), top=st.integers(1, 12))
def test_the_best_texts_are_those_of_brute_force(
    model, replacing, links, in_context, subtract, top
):
    model = replacing if subtract else model
    state = model.remember(None, None, None, "c c b c c") if in_context else None
    fields = {"weights": {"words": 0.3}, "prompt": "b a" if in_context else None}
    best = defaultdict(lambda: -math.inf)
    for path, score in scores_as_lists(model, links, state, **fields):
        best[text_of(path)] = max(best[text_of(path)], score)
    result = model.rescore(slf(links) | fields | {"top": top, "beam": 0}, state)
    found = [one.score for one in result.hypotheses]
    assert found == pytest.approx(sorted(best.values(), reverse=True)[:top], abs=1e-4)
    assert found == pytest.approx([best[text] for text in texts(result)], abs=1e-4)


@given(lattices())
def test_word_confidences_are_posteriors(model, links):
    scored = list(scores_as_lists(model, links))
    total = sum(math.exp(score) for _, score in scored)
    for word in model.rescore(slf(links)).hypotheses[0].words:
        middle = round(5 * (word.start + word.end), 3)
        if middle % 1:  # on a boundary, rounding decides which side counts
            holders = [
                score
                for path, score in scored
                if any(link[2] == word.word and link[0] < middle < link[1] for link in path)
            ]
            assert word.confidence == pytest.approx(sum(map(math.exp, holders)) / total, abs=1e-4)


@given(lattices(), st.sampled_from(["slf", "kaldi"]))
def test_the_rescored_lattice_holds_our_scores(model, links, form):
    result = model.rescore(slf(links) | {"return_lattice": form, "weights": {"guard": 0}})
    weights = PLAIN | {"first_pass_lm": 1, "lm": 0}
    again = model.rescore({"lattice": result.lattice, "scale": 1, "weights": weights})
    scores = [[one.score for one in found.hypotheses] for found in (again, result)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_lattice_of_unknown_words_is_not_emptied(toy):
    best = toy.rescore(slf([(0, 1, "zzz", -1), (1, 2, "qqq", -1)])).hypotheses[0]
    assert (best.text, best.scores["oov"]) == ("zzz qqq", 2)
    assert math.isfinite(best.score)


def test_an_untidy_kaldi_lattice(toy):
    data = "0 1 turn 1,10,1_1_1\n1 2 on 1,10,1_1\n1 3 off 0,5,1_1\n2 0.5,0,\n"
    record = {"lattice": {"format": "kaldi", "data": data, "frame_shift": 0.03}, "scale": 1}
    (only,) = toy.rescore(record).hypotheses
    expected = {"first_pass": -20, "first_pass_lm": -2.5, "lm": -1.5 * LN10, "words": 2, "oov": 0}
    assert only.scores == pytest.approx(expected)
    assert (only.words[1].word, only.words[1].start, only.words[1].end) == ("on", 0.09, 0.15)


def test_the_first_pass_choice_has_rank_one(toy):
    result = toy.rescore(slf([(0, 1, "turn", 0), (1, 2, "off", -1), (1, 2, "on", -2)]))
    assert [(one.text, one.first_pass_rank) for one in result.hypotheses] == [
        ("turn on", 2),
        ("turn off", 1),
    ]


def test_an_explanation_keeps_the_first_pass_choice_that_top_cut(toy):
    links = [(0, 1, "turn", 0), (1, 2, "off", -1), (1, 2, "on", -2)]
    result = toy.rescore(slf(links) | {"top": 1, "explain": True})
    assert (texts(result), result.explanation.first_pass.text) == (["turn on"], "turn off")


def test_posteriors_are_weighed_as_a_total_that_already_holds_an_lm(toy):
    links = [(0, 1, "turn", 0), (1, 2, "off", math.log(0.8)), (1, 2, "on", math.log(0.2))]
    result = toy.rescore(slf(links) | {"explain": True})
    assert (result.text, result.explanation.weights["lm"]) == (
        "turn off",
        toy.weights["total"]["lm"],
    )


def test_minimum_bayes_risk_follows_the_consensus(toy):
    routes = [
        ("off", "off", -0.9),
        ("on", "lights", -1.0),
        ("on", "sconce", -1.1),
        ("on", "on", -1.2),
    ]
    links = [(0, node, first, score) for node, (first, _, score) in enumerate(routes, 1)]
    links += [(node, 5, second, 0) for node, (_, second, _) in enumerate(routes, 1)]
    result = toy.rescore(slf(links) | {"mbr": True, "weights": PLAIN | {"lm": 0}})
    assert (result.text, result.mbr_text) == ("off off", "on lights")


def test_a_phrase_is_found_far_down_the_lattice(toy):
    links = [(n, n + 1, word, -0.1) for n in range(8) for word in ("on", "off", "lights")]
    record = slf([*links, (3, 4, "zorp", -30)]) | {"phrases": [{"text": "zorp", "boost": 50}]}
    assert toy.rescore(record).hypotheses[0].phrases == ["zorp"]


def test_pruning_keeps_the_best_path_of_a_large_lattice(model):
    links = [
        (node, node + step, word, -((node * 7 + step * 3 + ord(word)) % 11) * step)
        for node in range(300)
        for step in (1, 2, 3)
        for word in "abc"
        if node + step <= 300
    ]
    pruned, whole = (model.rescore(slf(links) | {"beam": beam}) for beam in (None, 0))
    assert pruned.hypotheses[0].score == pytest.approx(whole.hypotheses[0].score)


def test_ties_everywhere_do_not_stall_the_search(toy):
    links = [(node, node + 1, word, 0) for node in range(200) for word in ("on", "off", "!NULL")]
    result = toy.rescore(slf(links) | {"weights": PLAIN | {"lm": 0}})
    assert len(set(texts(result))) == 10


def test_a_general_models_lattice_holds_its_unigram_score_too(builtin):
    links = [(0, 1, "the", -1, -1), (1, 2, "cheap", -1, -1), (1, 2, "!NULL", -3, -1)]
    record = slf([*links, (2, 3, "food", -1, -1)])
    result = builtin.rescore(record | {"return_lattice": "slf", "weights": {"guard": 0}})
    weights = PLAIN | {"first_pass_lm": 1, "lm": 0}
    again = builtin.rescore({"lattice": result.lattice, "scale": 1, "weights": weights})
    scores = [{one.text: one.score for one in found.hypotheses} for found in (again, result)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)


def test_a_lattice_in_another_language_keeps_the_decoders_scores(builtin):
    record = slf([(0, 1, "die", -1, -1), (0, 1, "the", -2, -1), (1, 2, "katze", -1, -2)])
    result = builtin.rescore(record | {"language": "de", "return_lattice": "slf"})
    assert read_lattice(result.lattice).lm.sum() == pytest.approx(-1 - 1 - 2 - 2)
