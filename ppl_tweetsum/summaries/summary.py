"""A timeline that prints."""

from ppl_tweetsum.summaries import rendering
from ppl_tweetsum.summaries.timeline import Timeline


class Summary(Timeline):
    """A `Timeline` that prints as text, shows as a list in Jupyter, and renders in every format."""

    def render(
        self, format: rendering.Format = "text", related: int = 0, *, ids: bool = False, wrap: bool = False
    ) -> str:
        """The summary as the command prints it, with up to `related` further posts under each line.

        Text and Markdown are fit to paste into a message. With `ids` they give each line's id and aspect
        too. With `wrap`, text is set in 80 columns, for a terminal.
        """
        return rendering.RENDERERS[format](self, rendering.Layout(related, ids, wrap))

    def __repr__(self) -> str:
        return self.render(wrap=True)

    def _repr_html_(self) -> str:
        return rendering.as_html(self)
