"""However a table is saved, it gives the same posts; what is wrong with it is named."""

import bz2
import csv
import gzip
import io
import json
import lzma
from datetime import UTC, datetime

import polars as pl
import pytest
import xlsxwriter
from hypothesis import given, settings
from hypothesis import strategies as st
from xopen import xopen

from ppl_tweetsum.errors import InputError
from ppl_tweetsum.io import Account, ReadOptions, json_files, limits, load_posts, read_posts, streams

HEADER = ["id", "created_at", "text", "views"]
ROWS = [
    ["1797555068728250369", "2024-06-03T09:05:00Z", 'Café; "tea", and cake', "3"],
    ["007", "2024-06-03T10:00:00Z", "two\nlines", "40"],
    ["c", "2024-06-04T11:30:00Z", "“plain”", "500"],
]
POSTS = [(id, datetime.fromisoformat(time), text, False, int(views)) for id, time, text, views in ROWS]
SKIP = ReadOptions(skip_bad_rows=True)
seeded = settings(derandomize=True, max_examples=120, deadline=None, database=None)


def as_csv(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n"} | dialect).writerows([header, *rows])
    return text.getvalue()


def as_objects(rows=ROWS):
    return [dict(zip(HEADER, row, strict=True)) for row in rows]


def as_lines(rows=ROWS):
    return "".join(json.dumps(record, ensure_ascii=False) + "\n" for record in as_objects(rows))


@pytest.fixture(scope="module")
def save(tmp_path_factory):
    path = tmp_path_factory.mktemp("files") / "posts[1].dat"

    def write(content):
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return write


@pytest.fixture(params=[streams.BLOCK_BYTES, 40], ids=["one block", "many blocks"])
def any_blocks(request, monkeypatch):
    monkeypatch.setattr(streams, "BLOCK_BYTES", request.param)
    monkeypatch.setattr(json_files, "BLOCK_BYTES", request.param)


SAVED = {
    "csv": as_csv(),
    "semicolons": as_csv(delimiter=";"),
    "tabs": as_csv(delimiter="\t"),
    "bars, all quoted": as_csv(delimiter="|", quoting=csv.QUOTE_ALL),
    "spaces after commas": as_csv(quoting=csv.QUOTE_ALL).replace('","', '", "'),
    "windows": as_csv().replace("\n", "\r\n"),
    "old mac": as_csv().replace("\n", "\r"),
    "byte-order mark": as_csv().encode("utf-8-sig"),
    "utf-16": as_csv(delimiter="\t").encode("utf-16"),
    "windows-1252": as_csv().encode("cp1252"),
    "title rows": 'sep=,\nPosts, by "date\n\n' + as_csv(),
    "empty rows": as_csv([ROWS[0], [], ["  "], ["", "", "", ""], *ROWS[1:], []]),
    "an empty first row": as_csv([[], *ROWS]),
    "full text where it is longer": as_csv(
        [[*row[:2], "cut", *row[2:]] for row in ROWS[:2]] + [[*ROWS[2][:3], "", ROWS[2][3]]],
        ["id", "date", "text", "full_text", "views"],
        quoting=csv.QUOTE_ALL,
    ),
    "other names": as_csv(header=["Tweet ID", " TIMESTAMP ", "Message", "views"]),
    "no last line end": as_csv().rstrip(),
    "decomposed accents": as_csv().replace("é", "e\u0301"),
    "json lines": as_lines(),
    "json lines from windows": as_lines().replace("\n", "\r\n\r\n").encode("utf-8-sig"),
    "json lines in utf-16": as_lines().encode("utf-16"),
    "array": json.dumps(as_objects()),
    "indented array": json.dumps(as_objects(), indent=2),
    "indented objects": "\n".join(json.dumps(record, indent=2) for record in as_objects()),
    "wrapped array": json.dumps({"count": 3, "results": as_objects()}, indent=1),
    "gzip": gzip.compress(as_csv().encode()),
    "bzip2": bz2.compress(as_lines().encode()),
    "xz": lzma.compress(as_csv().encode("utf-16")),
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_posts(save, any_blocks, way):
    assert load_posts(save(SAVED[way])).posts.rows() == POSTS


def test_zstd_and_parquet(tmp_path):
    with xopen(tmp_path / "posts.csv.zst", "wb", threads=0) as file:
        file.write(as_csv().encode())
    posts = read_posts(tmp_path / "posts.csv.zst")
    posts.write_parquet(tmp_path / "posts[1].parquet")
    (tmp_path / "packed.gz").write_bytes(gzip.compress((tmp_path / "posts[1].parquet").read_bytes()))
    assert posts.rows() == read_posts(tmp_path / "posts[1].parquet").rows() == POSTS
    assert read_posts(tmp_path / "packed.gz").rows() == POSTS


def test_a_workbook_with_a_cover_sheet_and_real_dates(tmp_path, caplog):
    with xlsxwriter.Workbook(tmp_path / "posts.xlsx", {"default_date_format": "d/m/yy hh:mm"}) as book:
        book.add_worksheet("Cover").write_row(0, 0, ["About this export"])
        for name, posts in (("June 3", POSTS[:2]), ("June 4", POSTS[2:])):
            sheet = book.add_worksheet(name)
            sheet.write_row(2, 1, HEADER)
            for place, (id, time, text, _, views) in enumerate(posts, 3):
                sheet.write_row(place, 1, [id, time.replace(tzinfo=None), text, views])
    assert read_posts(tmp_path / "posts.xlsx").rows() == POSTS
    assert "left out: Cover" in caplog.text


def test_a_folder_reads_its_tables_and_says_what_it_left(tmp_path, caplog):
    (tmp_path / "later").mkdir()
    (tmp_path / "a.CSV").write_text(as_csv(ROWS[:2]), "utf-8")
    (tmp_path / "later/b.jsonl").write_text(as_lines(ROWS[1:]), "utf-8")
    for name in ("README.md", ".hidden.csv"):
        (tmp_path / name).write_text("not posts")
    posts, account = load_posts(tmp_path)
    assert (posts.rows(), account) == (POSTS, Account(read=4, duplicates=1, kept=3))
    assert "README.md" in caplog.text


def test_a_short_first_row_does_not_shorten_the_others(save):
    assert read_posts(save(as_csv([ROWS[0][:3], *ROWS[1:]])))["views"].to_list() == [None, 40, 500]


def test_tabs_without_quoting_keep_their_quotation_marks(save):
    texts = ['"Wait', "a second", 'now"', '"Yes" she said']
    content = "date\ttext\n" + "".join(f"2024-06-03\t{text}\n" for text in texts)
    assert read_posts(save(content))["text"].to_list() == texts


def test_named_columns_and_encoding(save):
    content = "key,when,words,text\n7,2024-06-03,Привет,other\n".encode("cp1251")
    posts = read_posts(
        save(content), id_column="key", time_column="WHEN", text_column="words", encoding="cp1251"
    )
    assert posts.drop("created_at").to_dicts() == [
        {"id": "7", "text": "Привет", "is_repost": False, "text_in_file": "other"}
    ]
    nested = json.dumps({"id": 18446744073709551617, "meta": {"sent": 1718312700}, "text": "a"})
    assert read_posts(save(nested), time_column="meta.sent")["id"].to_list() == ["18446744073709551617"]


def test_other_columns_get_types_only_if_nothing_is_lost(save):
    content = (
        "date,text,n,x,ok,zip,user_id\n2024-06-03,a,NA,1.5,TRUE,01234,5\n2024-06-03,b,2,3,false,99999,6\n"
    )
    assert read_posts(save(content))[:, 4:].rows() == [
        (None, 1.5, True, "01234", "5"),
        (2, 3.0, False, "99999", "6"),
    ]


def test_what_python_writes_but_json_forbids(save):
    content = '{"date": "2024-06-03", "text": "cut \\ud83c", "x": NaN}\n'
    content += '{"date": "2024-06-03", "text": "\\udfee b"}\n'
    assert read_posts(save(content))["text"].to_list() == ["cut", "b"]


@pytest.mark.parametrize(
    ("start", "bad", "end", "message"),
    [
        (as_csv(ROWS[:2]), "9,noon,text,1", as_csv(ROWS[2:], []), "line 5: 'noon' cannot be read as a time"),
        (as_csv(ROWS[:2]), "9,,text,1", as_csv(ROWS[2:], []), "line 5: it has no time"),
        (as_csv(ROWS[:2]), "9,2024-06-03,one, two,1", as_csv(ROWS[2:], []), "line 5: it has 5 cells"),
        (as_csv(ROWS[:2]), '9,2024-06-03,"open,1', as_csv(ROWS[2:], []), "line 5: a quote is not closed"),
        (as_lines(ROWS[:2]), '\n{"id": 9, "text": ', as_lines(ROWS[2:]), "line 4: it is not valid JSON"),
        (as_lines(ROWS[:2]), "[1]", as_lines(ROWS[2:]), "line 3: it is not a JSON object"),
        (as_lines(ROWS[:2]), '\n{"id": 9, "text": "a"}', as_lines(ROWS[2:]), "line 4: it has no time"),
        (as_lines(ROWS[:2]), '{"a":' * 20_000, as_lines(ROWS[2:]), "line 3: the JSON is nested beyond"),
        (
            as_lines(ROWS[:2]),
            as_lines([["9", "2024-06-03", "x" * 100_001, "1"]]),
            as_lines(ROWS[2:]),
            "line 3: the text is over",
        ),
    ],
    ids=lambda value: value[:24] if value.startswith("line") else "",
)
def test_a_bad_row_stops_the_run_or_is_counted(save, any_blocks, caplog, start, bad, end, message):
    path = save(f"{start}{bad}\n{end}")
    with pytest.raises(InputError, match=rf"posts\[1\].dat: {message}.*`skip_bad_rows`"):
        read_posts(path)
    posts, account = load_posts(path, SKIP)
    assert (posts.rows(), account) == (POSTS, Account(read=4, unreadable=1, kept=3))
    assert message in caplog.text


def test_a_capture_cut_within_a_character_gets_a_note(save, caplog):
    posts, account = load_posts(save((as_lines() + '{"text": "🏮').encode()[:-1]))
    assert (posts.rows(), account.unreadable) == (POSTS, 1)
    assert "the last line, 4, is cut off" in caplog.text


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "no posts"),
        ("[]", "no posts"),
        (as_csv([]), "no posts"),
        ("when;what\n1;2\n", "columns found are: when, what. Name it with `text_column`"),
        ('{"text": "a", "sent": 1}\n', "columns found are: text, sent. Name it with `time_column`"),
        ("date,text" + "," * 20_000, "limit of 20,000 columns"),
        ("date,text\n2024-06-03,\n", "every post is empty"),
        (json.dumps(as_objects())[:-20], "cut off"),
        (gzip.compress(as_csv().encode())[:-12], "damaged or cut off"),
        (b"\x28\xb5\x2f\xfd" + b"\xff" * 30, "damaged or cut off"),
        (b"PAR1 and nothing else", "damaged or cut off"),
        (b"PK\x03\x04 and nothing else", "not a workbook"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_unusable_files_are_explained(save, content, message):
    with pytest.raises(InputError, match=message):
        read_posts(save(content))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (as_csv() + "x" * (3 << 20), "line 6 is over the limit of 1 MiB"),
        ("[" + "{}\n" * (1 << 20), "over the limit of 2 MiB"),
    ],
    ids=["line", "document"],
)
def test_limits_hold_inside_compressed_files(save, monkeypatch, content, message):
    monkeypatch.setattr(streams, "BLOCK_BYTES", 1 << 18)
    monkeypatch.setattr(limits, "LINE_BYTES", 1 << 20)
    monkeypatch.setattr(limits, "DOCUMENT_BYTES", 2 << 20)
    with pytest.raises(InputError, match=message):
        read_posts(save(gzip.compress(content.encode())))


@seeded
@given(
    texts=st.lists(
        st.text('ab ,;\t|"\n\\{}é🏮', max_size=12).map(lambda text: f"<{text}>"), min_size=1, max_size=6
    ),
    separator=st.sampled_from([",", ";", "\t", "|", None]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    line_end=st.sampled_from(["\n", "\r\n"]),
    block_bytes=st.integers(30, 300),
)
def test_any_text_survives_any_way_of_saving(save, texts, separator, encoding, line_end, block_bytes):
    rows = [[str(n), f"2024-06-03 09:0{n}", text, "1"] for n, text in enumerate(texts)]
    content = as_csv(rows, delimiter=separator) if separator else as_lines(rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(streams, "BLOCK_BYTES", block_bytes)
        posts = read_posts(save(content.replace("\n", line_end).encode(encoding)))
    right = [(str(n), datetime(2024, 6, 3, 9, n, tzinfo=UTC), text) for n, text in enumerate(texts)]
    assert posts.select("id", "created_at", "text").rows() == right


@seeded
@given(
    way=st.sampled_from(list(SAVED)),
    place=st.floats(0, 1),
    cut=st.integers(0, 8),
    noise=st.binary(max_size=4),
)
def test_a_damaged_file_gives_posts_or_our_own_error(save, way, place, cut, noise):
    content = SAVED[way] if isinstance(SAVED[way], bytes) else SAVED[way].encode()
    start = int(place * len(content))
    try:
        posts, account = load_posts(save(content[:start] + noise + content[start + cut :]))
    except InputError:
        return
    assert len(posts) == account.kept
    # Eight bytes reach into two rows at most.
    assert {post[1] for post in POSTS} & set(posts["created_at"])
    assert posts.select(pl.col("id", "created_at", "text", "is_repost").null_count()).row(0) == (0, 0, 0, 0)
