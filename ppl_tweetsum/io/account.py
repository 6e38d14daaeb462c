"""Count the rows that were read, by whether each was kept or why it was left out."""

from dataclasses import dataclass, field

import polars as pl

from ppl_tweetsum.errors import InputError, option

_WORDING = {
    "not_posts": "not posts",
    "deleted": "deleted",
    "private": "private",
    "edited": "replaced by an edit",
    "duplicates": "duplicates",
    "known": "in the save already",
    "outside_window": "outside the window",
    "unreadable": "unreadable",
}
OUTCOMES = pl.Enum(["kept", *_WORDING])


def outcome(name: str) -> pl.Expr:
    """Return the value of the column `_outcome` for rows that count under this field of `Account`."""
    return pl.lit(name, OUTCOMES)


KEPT = pl.col("_outcome") == outcome("kept")


def leave_out(name: str, rows: pl.Expr | pl.Series) -> pl.Expr:
    """Update the column `_outcome`, so that those of `rows` that are still kept count under `name`."""
    return pl.when(KEPT & rows).then(outcome(name)).otherwise("_outcome").alias("_outcome")


@dataclass
class Account:
    """How many rows had each outcome. `read` is the sum of the others. Empty lines are not rows."""

    read: int = 0
    not_posts: int = 0
    deleted: int = 0
    duplicates: int = 0
    outside_window: int = 0
    unreadable: int = 0
    kept: int = 0
    private: int = 0
    edited: int = 0
    known: int = 0

    def add(self, name: str, rows: int) -> None:
        self.read += rows
        setattr(self, name, getattr(self, name) + rows)

    def __str__(self) -> str:
        dropped = [f"{rows:,} {words}" for name, words in _WORDING.items() if (rows := getattr(self, name))]
        return f"Rows read: {self.read:,} ({', '.join([f'{self.kept:,} kept as posts', *dropped])})."


@dataclass
class InputLog:
    """Collects the notes on one file or frame, and stops at its bad rows or counts them."""

    name: str
    skip_bad_rows: bool
    unit: str = "line"
    notes: list[str] = field(default_factory=list)
    unparsed: int = 0
    skipped_any: bool = False

    def note(self, message: str) -> None:
        self.notes.append(f"{self.name}: {message}")

    def report_bad_row(self, line: int, cause: str, remedy: str = "Correct it") -> None:
        """Raise `InputError` for an unreadable row. If such rows are to be skipped, note the first."""
        problem = f"{self.unit} {line}: {cause}."
        if not self.skip_bad_rows:
            raise InputError(f"{problem} {remedy}, or pass {option('skip_bad_rows')}.")
        if not self.skipped_any:
            self.skipped_any = True
            self.note(f"{problem} It was skipped, like any other unreadable row.")

    def report_unparsed_line(self, line: int, cause: str) -> None:
        """Report a line that could not even be parsed into a row, and count it."""
        self.report_bad_row(line, cause)
        self.unparsed += 1
