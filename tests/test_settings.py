import json
from dataclasses import fields
from datetime import date
from pathlib import Path

import pytest

import ppl_tweetsum as ts
from ppl_tweetsum.cli.options import FLAGS
from ppl_tweetsum.data import DEMO_POSTS


def test_every_setting_has_a_flag():
    assert set(FLAGS) == {field.name for field in fields(ts.Settings)}


def test_settings_are_plain_keywords_that_survive_json():
    given = ts.Settings(query="ferry", pin=7, since=date(2024, 6, 3), spacy_model=Path("mine"))
    again = ts.Settings(**json.loads(json.dumps(dict(given))))
    assert (again.query, again.pin, again.since, again.spacy_model) == (
        ("ferry",),
        ("7",),
        "2024-06-03",
        "mine",
    )
    assert dict(again) == dict(given) and "until" not in given


@pytest.mark.parametrize(
    ("name", "value", "flag"),
    [
        ("k", 0, "-k"),
        ("timezone", "Mars", "--timezone"),
        ("date_format", "%Z", "--date-format"),
        ("since", "soon", "--since"),
    ],
)
def test_errors_name_an_option_as_the_caller_wrote_it(tweetsum, name, value, flag):
    assert flag in tweetsum("summarize", DEMO_POSTS, flag, value).err
    with pytest.raises(ts.InputError, match=f"`{name}`") as refusal:
        ts.summarize(DEMO_POSTS, **{name: value})
    assert f" {flag}" not in f" {refusal.value}"
