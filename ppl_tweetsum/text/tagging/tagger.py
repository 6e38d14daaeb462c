"""From texts to a table of tagged tokens."""

from pathlib import Path
from typing import TYPE_CHECKING

import polars as pl

from ppl_tweetsum import feedback
from ppl_tweetsum.errors import InputError, option
from ppl_tweetsum.text.rows import batches, expand
from ppl_tweetsum.text.tagging.pipelines import load_pipeline
from ppl_tweetsum.text.tagging.table import ENTRY_COLUMNS, token_table
from ppl_tweetsum.text.words import content_of, read_words, writing_styles

if TYPE_CHECKING:
    from spacy.language import Language


class Tagger:
    """Tags texts with a spaCy pipeline, each distinct text once.

    `spacy_model` is a pipeline's name or folder. The default is `en_core_web_md`, fetched on first use.
    Loading a pipeline by name imports a package, so `may_load` is false for a name read from a save.

    >>> tokens = Tagger().tag(pl.Series(["They closed the port of #Leith"]))
    >>> tokens.drop_nulls("noun_phrase")["token"].to_list()
    ['the', 'port', 'of', '#Leith']
    """

    def __init__(self, spacy_model: str | Path | None = None, *, may_load: bool = True) -> None:
        self.spacy_model, self._may_load = spacy_model, may_load
        self._texts = pl.DataFrame(schema={"source": pl.String})
        self._rows = pl.DataFrame(
            schema={"text": pl.UInt32, "entry": pl.Int32, "space": pl.Boolean, "noun_phrase": pl.UInt32}
        )
        self._entries = pl.DataFrame(schema=dict.fromkeys(ENTRY_COLUMNS, pl.String))
        self._foreign_lead, self._noted_language, self._has_read_words = 0, False, False

    @property
    def nlp(self) -> "Language":
        """The spaCy pipeline, loaded on first use."""
        if not self._may_load:
            raise InputError(
                f"The saved posts were tagged by the spaCy pipeline {self.spacy_model!r}. "
                f"Name it again with {option('spacy_model')}."
            )
        return load_pipeline(self.spacy_model)

    @property
    def language(self) -> str:
        """The code of the pipeline's language."""
        return "en" if self.spacy_model is None else self.nlp.meta["lang"]

    def words(self, texts: pl.Series) -> pl.DataFrame:
        """Return the `text` and `word` of the rows of `tag` that have a word. No pipeline runs."""
        tables, languages = [], []
        for start, batch in batches(texts.cast(pl.String), "Reading words"):
            styles = writing_styles(written := read_words(batch), self.language)
            words = content_of(written, styles, self.language)
            text = pl.Series(words.owner + start, dtype=pl.UInt32)
            tables.append(pl.DataFrame({"text": text, "word": words.values.gather(words.value)}))
            languages.append(styles["language"])
        self._has_read_words = True
        self._note_language(pl.concat(languages))
        return pl.concat(tables)

    def tag(self, texts: pl.Series) -> pl.DataFrame:
        """Return a row for each token of each text, in order. The tokens of a text spell it exactly.

        `text` is the place in `texts`, `token` is as written, and `space` says that a blank follows.
        `tag`, `pos` and `lemma` are the pipeline's. `word` is the text's next word of `content_words`, and
        null for stop words, punctuation, mentions and links. `noun_phrase` numbers a text's phrases.
        """
        wanted = (
            texts.cast(pl.String).to_frame("source").with_row_index("text").filter(pl.col("source") != "")
        )
        new = wanted.join(self._texts, "source", "anti", maintain_order="left")
        if len(new):
            self._remember(new["source"].unique(maintain_order=True))
        known = wanted.join(self._texts.with_row_index(), "source", maintain_order="left")
        text, row = expand(known["index"].to_numpy(), self._rows["text"])
        rows = self._rows[row].with_columns(known["text"].gather(text))
        return rows.hstack(self._entries[rows["entry"]]).select(
            "text", "token", "space", "tag", "pos", "lemma", "word", "noun_phrase"
        )

    def _remember(self, texts: pl.Series) -> None:
        languages = []
        for _, batch in batches(texts, "Tagging posts"):
            styles = writing_styles(read_words(batch), self.language)
            languages.append(styles["language"])
            rows, entries = token_table(self.nlp, batch, styles.fill_null(self.language))
            self._rows.extend(
                rows.with_columns(pl.col("text") + len(self._texts), pl.col("entry") + len(self._entries))
            )
            self._entries.extend(entries)
            self._texts.extend(batch.to_frame("source"))
        if not self._has_read_words:  # Otherwise these are some of the texts that were counted then.
            self._note_language(pl.concat(languages))

    def _note_language(self, languages: pl.Series) -> None:
        expected = self.language
        foreign = languages.filter(languages != expected)
        self._foreign_lead += 2 * len(foreign) - languages.count()
        if self._foreign_lead > 0 and not self._noted_language:
            self._noted_language = True
            feedback.note(
                f"Most posts are not in the language of the spaCy pipeline ({expected}); the commonest "
                f"other looks like {str(foreign.mode().min())!r}. Their words count, but their phrases are "
                f"plain runs of words. Give {option('spacy_model')} a pipeline for their language."
            )
