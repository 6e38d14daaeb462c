import csv
import io
import json

import polars as pl
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import output

HOSTILE = "a\x1b]0;title\x07\x9b2J\u202egnp.exe\u2066\x08\x7f b"


def test_no_format_lets_a_control_character_through():
    table = pl.DataFrame({"text": [HOSTILE]})
    printed = [output.terminal_text(HOSTILE), output.markdown_text(HOSTILE), output.csv_text(table)]
    printed += [output.json_lines(table), output.json_text([HOSTILE])]
    assert all(text.replace("\n", "").isprintable() for text in printed)
    assert json.loads(printed[3])["text"] == json.loads(printed[4])[0] == HOSTILE


def test_the_terminal_keeps_other_scripts_and_joined_emoji():
    text = "مرحبا می\u200cخواهم 👩\u200d🎨 漢字"
    assert output.terminal_text(text) == text


def test_a_spreadsheet_runs_no_cell():
    texts = ["=1+1", "+1", "-1", "@SUM(A1)", " =1", "\t=1", "\x00=1", "a=1"]
    rows = list(csv.reader(io.StringIO(output.csv_text(pl.DataFrame({"text": texts, "score": -1})))))
    assert [row[0] for row in rows[1:]] == ["'=1+1", "'+1", "'-1", "'@SUM(A1)", "' =1", "'\t=1", "'=1", "a=1"]
    assert rows[1][1] == "-1"


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    st.lists(
        st.sampled_from([*"\\`*_[]()<>|~&#+-=!.a \n", "2024", "<b>", "&amp;", "](x)", "---"]), min_size=1
    )
)
@example(["2024", "."])
def test_markdown_renders_the_text_and_nothing_else(parts):
    text = " ".join("".join(parts).split()) or "a"
    blocks = MarkdownIt("commonmark").enable("strikethrough").parse(output.markdown_text(text))
    assert [block.type for block in blocks] == ["paragraph_open", "inline", "paragraph_close"]
    assert [(token.type, token.content) for token in blocks[1].children] == [("text", text)]


def test_an_input_is_never_overwritten(tmp_path):
    (folder := tmp_path / "data").mkdir()
    (posts := folder / "posts.csv").write_text("x")
    (report := folder / "report.html").write_text("x")
    (link := tmp_path / "link.html").symlink_to(posts)
    for target, inputs in [(posts, [posts]), (link, [posts]), (posts, [folder]), (folder, posts)]:
        with pytest.raises(InputError, match=r"overwrite the input .*posts\.csv"):
            output.refuse_overwrite(target, inputs)
    for target in (report, folder / "new.html"):
        output.refuse_overwrite(target, [folder, "-"])
