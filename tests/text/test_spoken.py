from pathlib import Path

import pytest

from rescorer.text.spoken import spoken_forms, spoken_text


@pytest.mark.parametrize(
    ("written", "spoken"),
    [
        ("25 0 40,000 twenty-five", "twenty five zero forty thousand twenty five"),
        ("11th 20th 101st", "eleventh twentieth one hundred first"),
        ("1999 2005 1905", "nineteen ninety nine two thousand five nineteen oh five"),
        ("1990s 80's", "nineteen nineties eighties"),
        ("$25 $1 -€3", "twenty five dollars one dollar minus three euros"),
        ("$1.05 £0.50 $5.00", "one dollar five cents fifty pence five dollars"),
        ("$1.25 million $2k", "one point two five million dollars two thousand dollars"),
        ("07:30 7:05 7:00 9.15pm", "seven thirty seven oh five seven o'clock nine fifteen pm"),
        ("-.5 3.5% 20°C", "minus point five three point five percent twenty degrees celsius"),
        ("10-15 3/4 24/7", "ten to fifteen three quarters twenty four seven"),
        ("007 555-0100", "zero zero seven five five five zero one zero zero"),
        (
            "Q4 5mg x < 5 C++ thirty-something",
            "q four five mg x less than five c++ thirty-something",
        ),
    ],
)
def test_english(written, spoken):
    assert spoken_text(written) == spoken


@pytest.mark.parametrize(
    ("language", "written", "spoken"),
    [
        (
            "de-AT",
            "21 3,5 1.000 25€",
            "einundzwanzig drei komma fünf eintausend fünfundzwanzig euro",
        ),
        ("fr", "3,5%", "trois virgule cinq pour cent"),
        ("zh-CN", "2020年 50% 105", "二 零 二 零 年 百 分 之 五 十 一 百 零 五"),
        ("hi", "२५", "पच्चीस"),
        ("english", "25", "twenty five"),
        ("tlh", "25", "25"),
    ],
)
def test_other_languages(language, written, spoken):
    assert spoken_text(written, language) == spoken


def test_each_written_word_has_its_own_form():
    assert spoken_forms(["pay", "$2", "billion"]) == ["pay", "two", "billion dollars"]


def test_the_manuals_example_runs():
    page = (Path(__file__).parents[2] / "docs" / "text.md").read_text("utf-8")
    exec(page.split("```python\n")[1].split("```")[0], {})
