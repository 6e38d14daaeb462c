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


def judge_ids(ids: pl.Series, rows_read: int) -> pl.DataFrame:
    """Tell of one file's ids whether they are `_vague` (missing or rounded), or `_numbered` by row."""
    # Long ids that went through floating point look like 1.79756E+18 or 1797555068728250000.
    is_long = ids.str.len_bytes() > 16
    is_rounded = ids.str.contains("+", literal=True).any() and ids.str.contains(r"^\d[.,\d]*[eE]\+\d+$").any()
    is_rounded = is_rounded or (is_long.any() and (ids.str.ends_with("00") | ~is_long).all())
    is_numbered = not is_long.any() and (ids.drop_nulls().cast(pl.Int64, strict=False) <= rows_read).all(
        ignore_nulls=False
    )
    return pl.select(_vague=ids.is_null() | bool(is_rounded), _numbered=pl.lit(bool(is_numbered)))


def deduplicate(index: pl.DataFrame, texts: Texts) -> tuple[pl.DataFrame, pl.DataFrame]:
    """Keep one row for each post. Return the index, and notices of the texts that an unmarked edit replaced.

    A row that stays although it was read again is marked as `_repeated`.
    """
    sharing = index[_sharing_ids(index, KEPT & ~pl.col("_vague"))]
    index = index.with_columns(_repeated=False, _shares_id=len(sharing) > 0)
    # Files that give one id to posts of different times number them by themselves.
    clashing = sharing.filter(_WHEN.n_unique().over("id") > 1, pl.col("_file").n_unique().over("id") > 1)
    is_local = pl.col("_file").is_in(clashing["_file"].unique().implode()) & ~IS_SAVED
    by_text = pl.col("_vague") | is_local | (pl.col("_numbered") & IS_SAVED.any())
    suspects = sharing["_row"]
    if index["_file"].first() != index["_file"].last() and index.select(by_text.any()).item():
        is_shared = (pl.col("_file").n_unique() > 1) & by_text.any()
        in_shared_minutes = index.with_columns(by_text).filter(KEPT).filter(is_shared.over(MINUTE))
        suspects = pl.concat([suspects, in_shared_minutes["_row"]]).unique().sort()
    if suspects.is_empty():
        return index, pl.DataFrame()
    rows = index.with_columns(by_text=by_text)[suspects].with_columns(text=texts(suspects))
    rows = _one_row_a_post(rows.with_columns(_WHEN, minute=MINUTE, letters=letters(_TEXT)))
    replaced = rows.filter(_outcome="edited").filter(_REVISED.is_null(), ~pl.col("_vague"))
    notices = replaced.select(
        "id", "minute", digests(replaced["text"]), cause=pl.lit("edit"), outcome=pl.lit("edited")
    )
    changed = rows.select("_row", "_outcome", "_repeated", "created_at")
    return index.update(changed, on="_row"), notices.drop_nulls("digest")


def _one_row_a_post(rows: pl.DataFrame) -> pl.DataFrame:
    has_id, file = ~pl.col("_vague"), pl.col("_file")
    opening = _LETTERS.str.head(24).alias("opening")
    # A platform that dates its versions has one post for an id. It keeps the time of the first.
    has_versions = has_id & _REVISED.is_not_null().any().over("id", "when")
    first_time = pl.col("created_at").min().over("id", "when")
    rows = rows.with_columns(
        opening, created_at=pl.when(has_versions).then(first_time).otherwise("created_at")
    )
    rows = _keep_best(rows, has_versions, "id", "when")

    # Within a file, an id may be that of a thread, so the time and the text must agree too.
    same = ("_file", "id", "created_at", "opening")
    rows = rows.with_columns(whole=pl.when(_is_cut(*same)).then(_longest(*same)).otherwise(_LETTERS))
    rows = _keep_best(rows, has_id & ~IS_SAVED, *same, "whole")

    # Where ids prove nothing, a file's nth copy of a text in a minute is another file's nth. Backgrounds
    # that were saved without ids do not tell reposts apart.
    content = pl.when(_LETTERS != "").then(_LETTERS).otherwise(_TEXT)
    kind = pl.when(~pl.col("is_repost").has_nulls()).then("is_repost")
    rows = rows.with_columns(content=content, kind=kind)
    rows = rows.with_columns(copy=_PLACE.over("_file", "_outcome", "minute", "content", "kind"))
    same = ("minute", "content", "kind", "copy")
    anchor = pl.when(~pl.col("by_text"), KEPT).then(file).min().over(same)
    rows = _keep_best(rows, pl.col("by_text") | (file == anchor), *same)

    # Across files, a trustworthy id and its minute make one post, even if its text was changed.
    is_alone = pl.len().over("_file", "_outcome", "id", "minute") == 1
    has_clock = _IS_GLOBAL | (pl.col("minute") != pl.col("minute").dt.truncate("1d"))
    is_trusted = (is_alone & ~pl.col("by_text") & ~pl.col("_numbered")) | ~KEPT
    rows = _keep_best(rows, has_clock & is_trusted.all().over("id", "minute"), "id", "minute")
    rows = rows.with_columns(copy=_PLACE.over("_file", "_outcome", "id", "when", "opening"))
    return _keep_best(rows, has_id, "id", "when", "opening", "copy")


def _longest(*same: str) -> pl.Expr:
    return _LETTERS.get(_LETTERS.str.len_bytes().arg_max()).over(same)


def _is_cut(*same: str) -> pl.Expr:
    """Test whether a text is only a part of the longest in its group."""
    is_marked = _TEXT.str.contains(r"^(…|\.\.\.)|(…|\.\.\.)(\s+https?://\S+)*$") | (_LETTERS == "")
    is_start = _longest(*same).str.starts_with(_LETTERS) & (_TEXT.str.len_chars() >= _SHORTEST_SILENT_CUT)
    return (_longest(*same) != _LETTERS) & (is_marked | is_start)


def _keep_best(rows: pl.DataFrame, among: pl.Expr, *same: str) -> pl.DataFrame:
    """Of the kept rows `among` that agree in `same`, keep the last version, and of that the fullest copy."""
    groups = rows.filter(KEPT & among)
    groups = groups.filter(pl.len().over(same) > 1).with_columns(is_cut=_is_cut(*same))
    ranked = groups.sort(
        _REVISED,
        ~pl.col("is_cut"),
        pl.col("_file").max().over(*same, "letters"),
        IS_SAVED,
        ~pl.col("_vague"),
        pl.col("created_at") != pl.col("minute"),
        _TEXT.str.len_bytes(),
        descending=True,
        nulls_last=True,
        maintain_order=True,
    )
    loses = _PLACE.over(same) > 0
    is_other_text = (_LETTERS.first().over(same) != _LETTERS) & ~pl.col("is_cut") & ~pl.col("is_repost")
    ranked = ranked.with_columns(leave_out("edited", loses & is_other_text), _repeated=True)
    ranked = ranked.with_columns(leave_out("known", loses & IS_SAVED.first().over(same)))
    ranked = ranked.with_columns(leave_out("duplicates", loses))
    return rows.update(ranked.select("_row", "_outcome", "_repeated"), on="_row")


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
