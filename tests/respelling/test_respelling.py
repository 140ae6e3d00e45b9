import random
import string

import pytest

from rescorer import Glossary, InputError, Rescorer, State
from tests.support.toy import nbest, texts


def heard(text, phrases=None, **fields):
    return {"hypotheses": [{"text": text}], "phrases": phrases, **fields}


def made_up_words(count):
    draw = random.Random(0)
    syllables = [c + v for c in "bdfgklmnprstvz" for v in "aeiou"]
    return ["".join(draw.choices(syllables, k=draw.choice([3, 4]))) for _ in range(count)]


@pytest.mark.parametrize(
    ("text", "phrase", "right"),
    [
        ("I need a refill of Zarelto.", "Xarelto", "I need a refill of Xarelto."),
        ("She takes lip it or, daily.", "Lipitor", "She takes Lipitor, daily."),
        ("Call Katherine Myers now", "Kathryn Meyers", "Call Kathryn Meyers now"),
        ("Call Katherine now", "Kathryn Meyers", "Call Kathryn now"),
        ("Call Katherine Myers's office", "Kathryn Meyers", "Call Kathryn Meyers's office"),
        ("open sore vick’s calendar", "Zorvik", "open Zorvik’s calendar"),
        ("I took two Zareltos today", "Xarelto", "I took two Xareltos today"),
        ("the analyst from u b s asked", "UBS", "the analyst from UBS asked"),
        ("we write c plus plus here", "C++", "we write C++ here"),
        ("Ask Mr. Okafer about it", "Okafor", "Ask Mr. Okafor about it"),
        ("THE STREETS WERE A STIRR", "astir", "THE STREETS WERE ASTIR"),
        ("she has hypothyrodism", "hypothyroidism", "she has hypothyroidism"),
        ("most were a simptomatic", "asymptomatic", "most were asymptomatic"),
        ("She takes o meprazol daily.", "omeprazole", "She takes omeprazole daily."),
        ("it was built on a back log", "backlog", "it was built on a backlog"),
        ("Amoxicilin helps.", "amoxicillin", "Amoxicillin helps."),
        ("I started OZEMPIC today", "Ozempic", "I started Ozempic today"),
        ("i started ozempic's trial", "Ozempic", "i started Ozempic's trial"),
    ],
)
def test_a_term_is_written_as_the_glossary_has_it(builtin, text, phrase, right):
    assert builtin.rescore(heard(text, [phrase])).text == right


@pytest.mark.parametrize(
    ("text", "phrases"),
    [
        ("Please mark it as done.", ["Marc"]),
        ("I want to go there too.", ["Tu", "Thayer", "Goh"]),
        ("Cut me some slack.", ["Slack"]),
        ("I use an inhaler at night.", ["inhalers"]),
        ("I take two emollients.", ["emollient"]),
        ("Our team is ready.", ["Teams"]),
        ("Both Kathryn and Katherine came.", ["Kathryn", "Katherine"]),
        ("Take vitamin B6 daily.", ["vitamin B12"]),
        ("Wipe your lip. It or they will do.", ["Lipitor"]),
        ("The language is C.", ["C++"]),
        ("It is hypothyroidism.", ["hyperthyroidism", "hypothyroidism"]),
        ("she was diagnosed with hyperthyroidism last year", ["hypothyroidism"]),
        ("the patient has a history of hypertension", ["hypotension"]),
        ("signs of neonatal hyper glycemia", ["neonatal hypoglycemia"]),
        ("it is a macroeconomic problem", ["microeconomic"]),
        ("most of them were asymptomatic", ["symptomatic"]),
        ("a weakness of abduction in the hip", ["adduction"]),
        ("I need a refill of Zarelto.", [{"text": "Xarelto", "boost": -1}]),
        ("", ["Xarelto", "", "…"]),
    ],
)
def test_right_words_are_left_alone(builtin, text, phrases):
    assert texts(builtin.rescore(heard(text, phrases))) == [text]


@pytest.mark.parametrize(
    ("said", "listed"),
    [
        ("prednisone", "prednisolone"),
        ("hydroxyzine", "hydralazine"),
        ("tramadol", "trazodone"),
        ("omeprazole", "esomeprazole"),
        ("Lamictal", "Lamisil"),
        ("urination", "urinating"),
        ("consumables", "consumers"),
        ("COVID", "Cowen"),
        ("Austria", "Australia"),
    ],
)
def test_a_real_word_does_not_become_a_listed_one_that_sounds_different(builtin, said, listed):
    for text in (f"We talked about {said} at the last visit.", f"{said.title()} came up again."):
        assert texts(builtin.rescore(heard(text, [listed]))) == [text]


def test_a_non_word_that_is_as_far_from_a_term_is_still_respelled(builtin):
    result = builtin.rescore(heard("She is on lithinoparil now.", ["lisinopril"]))
    assert result.text == "She is on lisinopril now."


def test_a_long_wrong_glossary_changes_nothing_and_hides_nothing(builtin):
    text = (
        "The committee met on Tuesday to discuss a proposal for the marina and its tolerable fees."
    )
    model = builtin.with_phrases(Glossary.of([*made_up_words(5000), "Xarelto"]))
    result = model.rescore(heard(text))
    assert (result.text, result.context_used) == (text, [])
    assert model.rescore(heard("a refill of Zarelto")).text == "a refill of Xarelto"


def test_the_result_says_what_changed_and_keeps_the_times(builtin):
    words = [
        {"word": w, "start": i, "end": i + 1} for i, w in enumerate(["take", "lip", "it", "or"])
    ]
    result = builtin.rescore({"hypotheses": [{"words": words}], "phrases": ["Lipitor"]})
    best, source = result.hypotheses
    (edit,) = best.edits
    assert (best.origin, best.phrases, result.context_used) == ("phrase", ["Lipitor"], ["phrases"])
    assert (edit.before, edit.after) == ("lip it or", "Lipitor") and "Lipitor" in edit.reason
    assert [(w.word, w.start, w.end) for w in best.words] == [("take", 0, 1), ("Lipitor", 1, 4)]
    assert (source.text, source.origin, source.edits) == ("take lip it or", "decoder", None)


def test_respell_false_only_favours(builtin):
    record = heard("a refill of Zarelto", ["Xarelto"], respell=False, prompt="Is it Xarelto?")
    assert texts(builtin.rescore(record)) == ["a refill of Zarelto"]
    listed = nbest(("of Zarelto", -1), ("of Xarelto", -2), phrases=["Xarelto"], respell=False)
    assert builtin.rescore(listed).text == "of Xarelto"


def test_sounds_like_adds_a_pronunciation(builtin):
    phrase = {"text": "Nguyen", "sounds_like": ["win"]}
    assert builtin.rescore(heard("Ask doctor win about it", ["Nguyen"])).text.count("win")
    assert builtin.rescore(heard("Ask doctor win about it", [phrase])).text.count("Nguyen")
    assert builtin.rescore(heard("We are going to win the game", [phrase])).text.count("win")


def test_a_records_negative_boost_overrules_the_models_glossary(builtin):
    model = builtin.with_phrases(Glossary.of(["Xarelto"]))
    shunned = heard("a refill of Zarelto", [{"text": "xarelto", "boost": -2}])
    assert texts(model.rescore(shunned)) == ["a refill of Zarelto"]
    assert model.rescore(heard("Zarelto and ozempick", ["Ozempic"])).text == "Xarelto and Ozempic"


def test_another_hypothesis_shows_that_an_ordinary_word_is_the_name(builtin):
    record = nbest(("I use slack daily.", -1), ("I use Slack daily.", -1.1), phrases=["Slack"])
    (best,) = builtin.rescore(record).hypotheses
    assert (best.text, best.origin, len(best.edits)) == ("I use Slack daily.", "decoder", 1)


def test_the_winner_of_a_list_takes_the_edit(builtin):
    record = nbest(
        ("eye need sum Zarelto", -1), ("I need some Zarelto", -1.01), phrases=["Xarelto"]
    )
    assert builtin.rescore(record).text == "I need some Xarelto"


def test_a_lattice_and_a_combination_are_respelled(builtin):
    lattice = {"format": "kaldi", "data": "0 1 take 1,10,1\n1 2 zarelto 1,10,1\n2\n"}
    assert builtin.rescore({"lattice": lattice, "phrases": ["Xarelto"]}).text == "take Xarelto"
    said = {"a": "take my zarelto now", "b": "make my zarelto now", "c": "take my zarelto cow"}
    hypotheses = [{"source": source, "text": text} for source, text in said.items()]
    result = builtin.rescore({"hypotheses": hypotheses, "phrases": ["Xarelto"]})
    assert result.text == "take my Xarelto now"


def test_every_place_in_a_long_transcript_is_respelled(builtin):
    sentence = "We talked for a while about the weather, and then about her dose of {}. "
    result = builtin.rescore(heard(sentence.format("Zarelto") * 300, ["Xarelto"]))
    assert result.text == sentence.format("Xarelto") * 300


@pytest.mark.parametrize(
    ("text", "language", "phrase", "right"),
    [
        ("Ich spreche mit Frau Schwarzeneger.", "de", "Schwarzenegger", "Schwarzenegger."),
        ("Я говорил с Шефченко вчера вечером", None, "Шевченко", "Шевченко вчера вечером"),
        ("Я говорил с Ивановой вчера вечером", "ru", "Иванова", "Ивановой вчера вечером"),
        ("Я говорил с Анной и Анна ушла", "ru", "Anna", "Анна ушла"),
        ("请给欧阳那那打电话", None, "欧阳娜娜", "请给欧阳娜娜打电话"),
        ("我想去成都玩", "zh-CN", "陈可辛", "我想去成都玩"),
    ],
)
def test_other_languages_match_by_spelling_or_pinyin(builtin, text, language, phrase, right):
    assert builtin.rescore(heard(text, [phrase], language=language)).text.endswith(right)


def test_a_prompts_rare_words_are_terms_but_a_known_word_stays(builtin):
    prompt = "Shall I refill your Xarelto, Kathryn?"
    result = builtin.rescore(heard("Yes, the Zarelto, for Katherine", prompt=prompt))
    assert result.text == "Yes, the Xarelto, for Katherine"
    assert builtin.rescore(heard("my lip it or", prompt="Aspirin or Lipitor?")).text == "my Lipitor"


def test_a_corrected_turn_teaches_the_later_ones(builtin):
    state = None
    for turn in range(6):
        state = builtin.rescore(heard("hello there", id=turn), state).state
    later = heard("more Zarelto please", id="later")
    taught = State.from_bytes(builtin.remember(state, 0, None, "I take Xarelto").to_bytes())
    assert builtin.rescore(later, taught).text == "more Xarelto please"
    assert builtin.rescore(later, builtin.remember(taught, 0, None, "hi")).text.count("Zarelto")


def test_any_text_and_any_phrases_give_a_result(builtin):
    draw = random.Random(0)
    alphabet = string.ascii_letters + "  s's-.,'’+#&09éßİſ中ก́ا😀\n[]<>"
    for _ in range(300):
        text, *phrases = ("".join(draw.choices(alphabet, k=draw.randrange(90))) for _ in range(5))
        phrases += [text[10:30], {"text": text[:9].upper(), "sounds_like": [text[40:60], ""]}]
        result = builtin.rescore(heard(text, phrases, language=draw.choice([None, "en", "zh"])))
        assert result.text == text or result.hypotheses[0].edits


def test_a_padded_phrase_cannot_swell_the_reply(builtin):
    hypotheses = [{"text": f"go {number}"} for number in range(10_000)]
    for padding in (900, 100_000):
        with pytest.raises(InputError, match="over the limit"):
            builtin.rescore({"hypotheses": hypotheses, "phrases": ["go" + " " * padding]})


def test_a_glossary_is_not_saved_with_the_model(toy, tmp_path):
    toy.with_phrases(Glossary.of(["Xarelto"])).save(tmp_path / "model")
    assert Rescorer.load(tmp_path / "model").rescore(heard("take Zarelto")).text == "take Zarelto"
