"""Which rows are the same post, which version of it counts, and which rows take their text from another.

These questions span files, and the posts of a save. They are put to the index, a narrow frame with a row
for every record, in which the save is the file `SAVED`. Texts are looked up only where it cannot answer.
"""

import numpy as np
import polars as pl

from ppl_tweetsum import feedback
from ppl_tweetsum.io.account import KEPT, leave_out
from ppl_tweetsum.io.withdrawals import MINUTE, WITHDRAWN, Texts, digests, letters, successors

SAVED = -1
IS_SAVED = pl.col("_file") == SAVED

_ID, _TEXT, _LETTERS, _REVISED = pl.col("id"), pl.col("text"), pl.col("letters"), pl.col("revised_at")
_PLACE = pl.int_range(pl.len())
# An id that no other post has anywhere, whatever time an export gives it.
_IS_GLOBAL = _ID.str.contains(r"^(\d{15,}$|at://)")
_WHEN = pl.when(~_IS_GLOBAL).then(MINUTE).alias("when")
_SHORTEST_SILENT_CUT = 100  # Characters. X cuts long posts without a mark, but never a short one.
# Whether a text is only a part of the `longest` of its group.
_IS_CUT = (pl.col("longest") != _LETTERS) & (
    (_LETTERS == "")
    | _TEXT.str.contains(r"^(…|\.\.\.)|(…|\.\.\.)(\s+https?://\S+)*$")
    | (pl.col("longest").str.starts_with(_LETTERS) & (_TEXT.str.len_chars() >= _SHORTEST_SILENT_CUT))
)


def judge_ids(ids: pl.Series, rows_read: int) -> pl.DataFrame:
    """Tell of one file's ids whether they are `_vague` (missing or rounded), or `_numbered` by row."""
    # Long ids that went through floating point look like 1.79756E+18 or 1797555068728250000.
    is_long, is_vague = ids.str.len_bytes() > 16, ids.is_null()
    if ids.str.contains("+", literal=True).any():
        is_vague |= ids.str.contains(r"^\d[.,\d]*[eE]\+\d+$")
    if is_long.any() and (ids.str.ends_with("00") | ~is_long).all():
        is_vague |= is_long & ids.str.contains(r"^\d+$")
    is_numbered = not is_long.any() and (ids.drop_nulls().cast(pl.Int64, strict=False) <= rows_read).all(
        ignore_nulls=False
    )
    return pl.select(_vague=is_vague, _numbered=pl.lit(bool(is_numbered)))


def _needs_text(index: pl.DataFrame, sharing: pl.DataFrame) -> pl.Expr:
    """Test whether a row's id says nothing of which row of another file is the same post."""
    # Files that give one id to posts of different times number them by themselves.
    clashing = sharing.filter(_WHEN.n_unique().over("id") > 1, pl.col("_file").n_unique().over("id") > 1)
    is_local = pl.col("_file").is_in(clashing["_file"].unique().implode()) & ~IS_SAVED
    # Small numbers may run on from file to file. Beside ids of other kinds alone, they are row numbers.
    is_small = _ID.str.contains(r"^\d{1,8}$").fill_null(False)
    is_local |= is_small & (index.select(pl.col("_file").filter(is_small).n_unique()).item() == 1)
    return pl.col("_vague") | is_local | (pl.col("_numbered") & (index["_file"].last() == SAVED))


def deduplicate(index: pl.DataFrame, texts: Texts) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Keep one row for each post. Return the index, and notices of the texts that an unmarked edit replaced.

    A row that stays although it was read again is marked as `_repeated`.
    """
    sharing = index[_sharing_ids(index, KEPT & ~pl.col("_vague"))]
    index = index.with_columns(_repeated=False, _shares_id=len(sharing) > 0)
    suspects, has_several = sharing["_row"], index["_file"].first() != index["_file"].last()
    by_text = (_needs_text(index, sharing) if has_several else pl.col("_vague")).alias("by_text")
    if has_several and index.select(by_text.any()).item():
        is_shared = (pl.col("_file").n_unique() > 1) & pl.col("by_text").any()
        in_shared_minutes = index.with_columns(by_text).filter(KEPT).filter(is_shared.over(MINUTE))
        suspects = pl.concat([suspects, in_shared_minutes["_row"]]).unique().sort()
    if suspects.is_empty():
        return index, pl.DataFrame()
    rows = index.with_columns(by_text)[suspects].with_columns(text=texts(suspects))
    rows = _one_row_a_post(rows.with_columns(minute=MINUTE, letters=_TEXT))
    replaced = rows.filter(_outcome="edited").filter(_REVISED.is_null(), ~pl.col("_vague"))
    notices = replaced.select(
        "id", "minute", digests(replaced["text"]), cause=pl.lit("edit"), outcome=pl.lit("edited")
    )
    changed = (
        index[name].clone().scatter(suspects, rows[name]) for name in ("_outcome", "_repeated", "created_at")
    )
    return index.with_columns(changed), notices.drop_nulls("digest")


def _key(*parts: str | pl.Expr) -> pl.Expr:
    """Hash several columns into one, by which rows are grouped several times as fast."""
    return pl.struct(*parts).hash()


def _one_row_a_post(rows: pl.DataFrame) -> pl.DataFrame:
    """Apply each rule by which two rows are one post, the surest first."""
    has_id, file, by_text = ~pl.col("_vague"), pl.col("_file"), pl.col("by_text")
    # Most repeats are exact, and are settled before any text is taken apart.
    if not rows["by_text"].any():
        is_variant = (
            _key("id", "created_at", "text", "revised_at").is_first_distinct() & ~_ID.is_first_distinct()
        )
        rows = _keep_best(rows, ~_ID.is_in(_ID.filter(is_variant).implode()), _key("id"))
    is_open = KEPT & (pl.when(KEPT).then(_ID).is_duplicated() | rows["by_text"].any())
    settled, rows = rows.filter(~is_open), rows.filter(is_open)
    reduced = rows.select(_TEXT.unique()).with_columns(letters=letters(_TEXT))
    rows = rows.drop("letters").join(reduced, "text", maintain_order="left")
    rows = rows.with_columns(post=_key(_ID, _WHEN), opening=_LETTERS.str.head(24).hash())

    # A platform that dates its versions has one post for an id. It keeps the time of the first.
    has_versions = has_id & (_REVISED.count().over("post") > 0)
    first_time = pl.when(has_versions).then(pl.col("created_at").min().over("post")).otherwise("created_at")
    rows = _keep_best(rows.with_columns(created_at=first_time), has_versions, pl.col("post"))

    # Within a file, an id may be that of a thread, so the time and the text must agree too.
    rows = rows.with_columns(group=_key("_file", "id", "created_at", "opening"))
    whole = pl.when(_IS_CUT).then(pl.col("longest")).otherwise(_LETTERS)
    rows = _keep_best(_with_longest(rows), has_id & ~IS_SAVED, _key("group", whole))

    # Where ids prove nothing, a file's nth copy of a text in a minute is another file's nth. Backgrounds
    # that were saved without ids do not tell reposts apart.
    kind = pl.when(~pl.col("is_repost").has_nulls()).then("is_repost")
    rows = rows.with_columns(
        group=_nth_in_file(_key("minute", kind, pl.when(_LETTERS != "").then(_LETTERS).otherwise(_TEXT)))
    )
    anchor = pl.when(~by_text, KEPT).then(file).min().over("group")
    rows = _keep_best(rows, by_text | (file == anchor), pl.col("group"))

    # Across files, a trustworthy id and its minute make one post, even if its text was changed.
    is_trusted = (
        _key("_file", "_outcome", "id", "minute").is_unique() & ~by_text & ~pl.col("_numbered")
    ) | ~KEPT
    has_clock = _IS_GLOBAL | (pl.col("minute") != pl.col("minute").dt.truncate("1d"))
    rows = _keep_best(rows, has_clock & is_trusted.min().over(_key("id", "minute")), _key("id", "minute"))
    rows = _keep_best(rows, has_id, _nth_in_file(_key("post", "opening")))
    return pl.concat([settled, rows.select(settled.columns)]).sort("_row")


def _nth_in_file(key: pl.Expr) -> pl.Expr:
    """Extend a key by how many rows of the same file and outcome had it before."""
    return _key(
        key.alias("key"), pl.col("_row").rank("ordinal").over(_key("_file", "_outcome", key.alias("key")))
    )


def _with_longest(rows: pl.DataFrame) -> pl.DataFrame:
    """Add the `longest` letters of each row's `group`."""
    longest = (
        rows.sort(_LETTERS.str.len_bytes(), maintain_order=True)
        .select("group", longest=_LETTERS)
        .unique("group", keep="last")
    )
    return rows.drop("longest", strict=False).join(longest, "group", maintain_order="left")


def _keep_best(rows: pl.DataFrame, among: pl.Expr, group: pl.Expr) -> pl.DataFrame:
    """Of each `group` of the kept rows `among`, keep the last version, and of that the fullest copy."""
    groups = (
        rows.with_columns(group=group, place=_PLACE)
        .filter(KEPT & among)
        .filter(pl.col("group").is_duplicated())
    )
    if groups.is_empty():
        return rows
    groups = _with_longest(groups).with_columns(is_cut=_IS_CUT, wording=_key("group", "letters"))
    ranked = groups.select(
        "place",
        "group",
        "wording",
        "is_cut",
        "is_repost",
        "_file",
        "_outcome",
        order=pl.arg_sort_by(
            "group",
            _REVISED,
            ~pl.col("is_cut"),
            pl.when(~IS_SAVED).then("_row").max().over("wording"),
            IS_SAVED,
            ~pl.col("_vague"),
            pl.col("created_at") != pl.col("minute"),
            _TEXT.str.len_bytes(),
            descending=True,
            nulls_last=True,
            maintain_order=True,
        ),
    )
    ranked = ranked[ranked["order"]]
    loses = ~pl.col("group").is_first_distinct()

    def of_winner(value: pl.Expr) -> pl.Expr:
        return pl.when(~loses).then(value).forward_fill()

    is_other_text = (
        (of_winner(pl.col("wording")) != pl.col("wording")) & ~pl.col("is_cut") & ~pl.col("is_repost")
    )
    for name, these in (("edited", is_other_text), ("known", of_winner(IS_SAVED)), ("duplicates", loses)):
        ranked = ranked.with_columns(leave_out(name, loses & these))
    return rows.with_columns(
        rows["_outcome"].clone().scatter(ranked["place"], ranked["_outcome"]),
        rows["_repeated"].clone().scatter(ranked["place"], True),
    )


def complete_texts(index: pl.DataFrame, texts: Texts, notices: pl.DataFrame) -> pl.DataFrame:
    """Put in `_text` the whole and last text of each post that has a cut, missing or outdated one.

    A repost for which there is no such text is left out if its own is empty or outdated.
    """
    original, wanted = pl.col("original_id"), pl.col("_text_from")
    last = original.replace_strict(successors(notices), default=None, return_dtype=pl.String)
    if not index.select(pl.coalesce(wanted, last).count() + _REVISED.count() * original.count()).item():
        return index
    rows = index.filter(WITHDRAWN.is_null(), pl.col("_outcome").is_in(["kept", "not_posts"])).with_columns(
        original_id=pl.coalesce(last, original),
        _text_from=pl.coalesce(last, wanted),
        moved=last.is_not_null(),
    )
    rows = rows.with_columns(key=pl.coalesce("_text_key", pl.when("is_repost").then(original), _ID))
    is_outdated = _REVISED.ne_missing(_REVISED.max().over("key"))
    rows = rows.with_columns(_text_from=pl.coalesce(wanted, pl.when(is_outdated).then("key")))
    lenders = rows.filter(wanted.is_null(), pl.col("key").is_in(wanted.implode()))
    lenders = lenders.with_columns(_text=texts(lenders["_row"])).filter(pl.col("_text") != "")
    # Where the key is how a text opens, two posts may share it, and neither's ending can be lent.
    lenders = lenders.filter(pl.col("_text_key").is_null() | (pl.col("_text").n_unique().over("key") == 1))
    lenders = lenders.sort(pl.col("_text").str.len_bytes(), maintain_order=True).unique("key", keep="last")
    author = pl.when("is_repost").then("original_author_id").otherwise("author_id")
    lent = lenders.select("_text", "revised_at", _text_from="key", original_author_id=author)
    rows = rows.filter(KEPT, wanted.is_not_null()).select(
        "_row", "_outcome", "_text_from", "original_id", "moved"
    )
    rows = rows.with_columns(own=texts(rows["_row"])).join(lent, "_text_from", "left")
    lacks_text = pl.col("_text").is_null()
    rows = rows.with_columns(leave_out("edited", lacks_text & pl.col("moved")))
    rows = rows.with_columns(
        leave_out("not_posts", lacks_text & (pl.col("own") == "")),
        original_author_id=pl.when(original.is_not_null()).then("original_author_id"),
    )
    return index.with_columns(_text=pl.lit(None, pl.String)).update(rows.drop("_text_from"), on="_row")


def _sharing_ids(index: pl.DataFrame, among: pl.Expr) -> pl.Series:
    """Return the places of those of these rows that have the id of another."""
    # Sorted hashes rule out nearly all rows, in a fraction of the time and memory that the ids would take.
    hashes = np.sort(index.select(_ID.hash().filter(among)).to_series().to_numpy())
    repeated = pl.Series(hashes[1:][hashes[1:] == hashes[:-1]])
    if repeated.is_empty():
        return pl.Series(dtype=pl.get_index_type())
    rows = index.select(pl.arg_where(among & _ID.hash().is_in(repeated.implode()))).to_series()
    return rows.filter(index["id"].gather(rows).is_duplicated())


def make_ids_unique(index: pl.DataFrame, taken: pl.Series) -> pl.DataFrame:
    """Give each kept row an id that is not `taken`, nor another's: its number if it has none, else `id#2`."""
    if not (index["_vague"].any() or len(taken) or index["_shares_id"].any()):
        return index
    given = index["id"].is_not_null()
    ids = index.select(_ID.fill_null((_PLACE + 1).cast(pl.String)), _kept=KEPT, given=given, row=_PLACE)
    ids = pl.concat([taken.to_frame("id").with_columns(_kept=True, given=True), ids], how="diagonal")
    stems = ids["id"].clone()
    numbers = pl.ones(len(ids), pl.Int64, eager=True)
    while len(rows := _sharing_ids(ids, pl.col("_kept"))):
        # A taken id goes before an id from a file, and that before a number of ours.
        sharing = ids[rows].with_columns(place=rows, stem=stems.gather(rows), number=numbers.gather(rows))
        sharing = sharing.sort(pl.col("row").is_not_null(), "number", ~pl.col("given"), maintain_order=True)
        later = sharing.with_columns(step=_PLACE.over("id")).filter(pl.col("step") > 0)
        later = later.with_columns(pl.col("number") + pl.col("step"))
        new_ids = later.select(pl.format("{}#{}", "stem", "number")).to_series()
        numbers.scatter(later["place"], later["number"])
        ids = ids.with_columns(ids["id"].scatter(later["place"], new_ids))
    if len(suffixed := ids.filter("given", numbers > 1)["id"]):
        feedback.note(
            f"Different posts share an id, perhaps because a spreadsheet rounded it. "
            f"All were kept, {len(suffixed):,} with a suffix, as in {suffixed[0]}."
        )
    return index.with_columns(ids["id"].slice(len(taken)))
