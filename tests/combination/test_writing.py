import pytest


@pytest.mark.parametrize(
    ("styled", "plain", "expected"),
    [
        (
            "It costs $25 a mouth, OK?",
            "it costs twenty five dollars a month okay",
            "It costs $25 a month, OK?",
        ),
        ("Lights are on.", "the lights are on", "The lights are on."),
        ("The lights are on.", "lights are on", "Lights are on."),
        ("Call Catherine Myers.", "call kathryn meyers", "Call Kathryn Meyers."),
        ("Yes, eye think so.", "yes i think so", "Yes, I think so."),
        ("Hello word, how are you?", "HELLO WORLD HOW ARE YOU", "Hello world, how are you?"),
        ("We use I. B. M. Servers.", "we use IBM servers", "We use IBM. Servers."),
        ("Um, turn on the lights.", "turn on the lights", "Turn on the lights."),
        ("我想去背景。", "我想去北京", "我想去北京。"),
    ],
)
def test_the_majoritys_words_take_the_best_written_sources_style(combine, styled, plain, expected):
    assert combine(plain, styled, plain, plain).text == expected


def test_digits_replace_digits(combine):
    heard = "It costs $29 a month.", "it costs twenty five dollars a month", "it costs $25 a month"
    assert combine(*heard).text == "It costs $25 a month."


def test_a_skipped_sentence_comes_with_its_punctuation(combine):
    whole = "cats sleep. Dogs bark loudly, as a rule. Birds sing"
    result = combine(
        "Cats sleep. Birds sing.", whole, whole.lower().replace(".", "").replace(",", "")
    )
    assert result.text == "Cats sleep. Dogs bark loudly, as a rule. Birds sing."


def test_the_display_form_is_what_votes(combine):
    shown = {"text": "pay twenty five dollars to day", "display": "Pay $25 to day."}
    assert combine(shown, *["pay twenty five dollars today"] * 2).text == "Pay $25 today."


def test_times_come_from_any_source_that_has_them(combine):
    spoken = ["pay", "twenty", "five", "dollars", "<sil>", "now"]
    timed = {"words": [{"word": w, "start": at, "end": at + 1} for at, w in enumerate(spoken)]}
    best = combine("Pay $25 right now.", "pay 25 dollars right now", timed).hypotheses[0]
    assert [(word.word, word.start, word.end) for word in best.words] == [
        ("Pay", 0, 1),
        ("$25", 1, 4),
        ("right", pytest.approx(4, abs=0.01), pytest.approx(5, abs=0.01)),
        ("now.", 5, 6),
    ]


def test_numbers_vote_in_the_records_language(combine):
    heard = "Er kommt um 25 Uhr.", "er kommt um fünfundzwanzig uhr", "er kommt um fünf uhr"
    best = combine(*heard, language="de").hypotheses[0]
    assert best.text == heard[0]
    assert best.words[3].confidence > combine(*heard).hypotheses[0].words[3].confidence
