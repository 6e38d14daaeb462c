"""What became of every row."""

from dataclasses import dataclass, field

import polars as pl

from ppl_tweetsum.errors import InputError, option

_WORDING = {
    "not_posts": "not posts",
    "deleted": "deleted",
    "duplicates": "duplicates",
    "outside_window": "outside the window",
    "unreadable": "unreadable",
}
_FATES = pl.Enum(["kept", *_WORDING])


def fate(name: str) -> pl.Expr:
    """A value of the column `_fate`: the field of `Account` under which a row counts."""
    return pl.lit(name, _FATES)


KEPT = pl.col("_fate") == fate("kept")


def drop_as(name: str, rows: pl.Expr | pl.Series) -> pl.Expr:
    """The column `_fate`, in which those of `rows` that were kept so far count under `name`."""
    return pl.when(KEPT & rows).then(fate(name)).otherwise("_fate").alias("_fate")


@dataclass
class Account:
    """Numbers of rows. `read` is the sum of the others; empty lines are not rows."""

    read: int = 0
    not_posts: int = 0
    deleted: int = 0
    duplicates: int = 0
    outside_window: int = 0
    unreadable: int = 0
    kept: int = 0

    def add(self, name: str, rows: int) -> None:
        self.read += rows
        setattr(self, name, getattr(self, name) + rows)

    def __str__(self) -> str:
        dropped = [f"{rows:,} {words}" for name, words in _WORDING.items() if (rows := getattr(self, name))]
        return f"Rows read: {self.read:,} ({', '.join([f'{self.kept:,} kept as posts', *dropped])})."


@dataclass
class Origin:
    """One file or frame: what there is to say about it, and what to do with its bad rows."""

    name: str
    skip_bad_rows: bool
    unit: str = "line"
    notes: list[str] = field(default_factory=list)
    unparsed: int = 0
    skipped_any: bool = False

    def note(self, message: str) -> None:
        self.notes.append(f"{self.name}: {message}")

    def object_to(self, line: int, cause: str, remedy: str = "Correct it") -> None:
        """Stop at an unreadable row or, if such rows are to be skipped, name the first."""
        problem = f"{self.unit} {line}: {cause}."
        if not self.skip_bad_rows:
            raise InputError(f"{problem} {remedy}, or pass {option('skip_bad_rows')}.")
        if not self.skipped_any:
            self.skipped_any = True
            self.note(f"{problem} It was skipped, like any other unreadable row.")

    def reject(self, line: int, cause: str) -> None:
        """Object to a line that never becomes a row of a table, and count it."""
        self.object_to(line, cause)
        self.unparsed += 1
