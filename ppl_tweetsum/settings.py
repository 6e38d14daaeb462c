"""Every option of a run, in the one form that the command, the library, saves and the report share."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from datetime import date
from numbers import Integral
from pathlib import Path
from typing import Any, Literal, get_args

from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.io import ReadOptions

Length = int | Literal["auto"]
Prefer = Literal["facts", "opinions"]
By = Literal["day", "event"]

METHODS_WITHOUT_MODEL = ("sumbasic", "eventrank")
READING_OPTIONS = tuple(field.name for field in fields(ReadOptions))
STEERING_OPTIONS = ("focus", "prefer", "pin", "exclude")
_LISTED_IF_GIVEN = ("by", "title", *READING_OPTIONS)


@dataclass(frozen=True, kw_only=True)
class Settings(ReadOptions, Mapping[str, Any]):
    """The options of `summarize`. Each field, those of `ReadOptions` too, is a keyword and a flag.

    It is also a mapping of plain values, so `summarize(source, **settings)` repeats a run.

    Attributes:
        query: Terms that a post must all have, `|` between a term's alternatives. Several queries are
            alternatives. With none, every post is the event's.
        k: The most lines, or "auto" for as many as the event has developments. With `by`, for each section.
        by: "day" for a digest of each day's news, "event" for a timeline of each separate event.
        title: What heads the text, the Markdown and the report.
        method: "developments", "gdtm", "dtm", "np-lda", "lda", "sumbasic", "eventrank", or
            "FILE.py:FUNCTION". The default is the first, or with `paper` the second.
        paper: Run Chua and Asur's method as published.
        inference: "gibbs" or "variational".
        topics: How many topics to fit, or "auto". By default the number of developments follows the
            event; other models get 10, or with `paper`, `k`.
        rounds: The most rounds of adding related posts. 0 keeps to the keywords.
        seed: For the topic model.
        focus: Words or a question. The lines keep to what bears on it.
        prefer: "facts" for reports, "opinions" for what people think.
        pin: Ids of posts that must be lines.
        exclude: Ids of posts that must not be shown, nor their near-duplicates.
        keep_duplicates: Count reposts and near-duplicates one by one.
        spacy_model: A spaCy pipeline's name or folder, to tag with.
        device: "cpu" or "gpu". The default is JAX's.
    """

    query: Sequence[str] = ()
    k: Length = 10
    by: By | None = None
    title: str | None = None
    method: str = ""
    paper: bool = False
    inference: str = "gibbs"
    topics: Length | None = None
    rounds: int | None = None
    seed: int = 0
    focus: str | None = None
    prefer: Prefer = "facts"
    pin: Sequence[str] = ()
    exclude: Sequence[str] = ()
    keep_duplicates: bool = False
    spacy_model: str | Path | None = None
    device: str | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        normalized = {
            "method": self.method or ("gdtm" if self.paper else "developments"),
            "query": _as_tuple(self.query),
            "k": _checked_length("k", self.k),
            "topics": None if self.topics is None else _checked_length("topics", self.topics),
            "pin": _as_ids(self.pin),
            "exclude": _as_ids(self.exclude),
        }
        for name, value in normalized.items():
            object.__setattr__(self, name, value)
        if self.rounds is not None and self.rounds < 0:
            raise InputError(
                f"{option('rounds')} is {self.rounds}. Give 0 to keep to the keywords, or more to add "
                "related posts."
            )
        if self.prefer not in get_args(Prefer):
            raise InputError(f"{option('prefer')} is {self.prefer!r}. Give facts or opinions.")
        if self.by not in (None, *get_args(By)):
            raise InputError(f"{option('by')} is {self.by!r}. Give day or event.")
        if self.paper and self.method == "developments":
            raise InputError(
                f"The paper has no model of developments. Drop {option('paper')} or {option('method')}."
            )
        if self.paper or self.method in METHODS_WITHOUT_MODEL:
            self._refuse_steering(option("paper") if self.paper else f"{option('method')} {self.method}")

    def _refuse_steering(self, rule: str) -> None:
        if self.by == "day":
            raise InputError(
                f"{option('by')} day does not work with {rule}, whose rule for lines would tell the same "
                "news each day. Drop one of the two."
            )
        for name in STEERING_OPTIONS:
            if getattr(self, name) != getattr(Settings, name):
                raise InputError(
                    f"{option(name)} does not work with {rule}, which has its own rule for lines. "
                    "Drop one of the two."
                )

    def __iter__(self) -> Iterator[str]:
        """Yield the names of all the options, but for `by`, `title` and reading options if not given."""
        yield from (field.name for field in fields(self) if field.name not in _LISTED_IF_GIVEN)
        yield from (name for name in _LISTED_IF_GIVEN if getattr(self, name))

    def __getitem__(self, name: str) -> Any:
        if name not in iter(self):
            raise KeyError(name)
        value = getattr(self, name)
        return str(value) if isinstance(value, date | Path) else value

    def __len__(self) -> int:
        return sum(1 for _ in self)


def refuse_other_options(function: str, given: Iterable[str], allowed: Collection[str]) -> None:
    """Raise Python's usual `TypeError` for an option that `function` does not take."""
    for name in given:
        if name not in allowed:
            raise TypeError(f"{function}() got an unexpected keyword argument {name!r}")


def _checked_length(name: str, length: object) -> Length:
    if isinstance(length, Integral) and int(length) >= 1:
        return int(length)
    if length != "auto":
        raise InputError(f"{option(name)} is {length!r}. Give a whole number of at least 1, or auto.")
    return "auto"


def _as_tuple(given: Any) -> tuple[Any, ...]:
    return (given,) if isinstance(given, str | int) else tuple(() if given is None else given)


def _as_ids(given: Any) -> tuple[str, ...]:
    return tuple(dict.fromkeys(map(str, _as_tuple(given))))
