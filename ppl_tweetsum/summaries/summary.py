"""A timeline that prints."""

from ppl_tweetsum.summaries import rendering
from ppl_tweetsum.summaries.timeline import Timeline


class Summary(Timeline):
    """A `Timeline` that prints as text, shows as a list in Jupyter, and renders in every format."""

    def render(self, format: rendering.Format = "text", related: int = 0) -> str:
        """The summary as the command prints it, with up to `related` further posts under each line."""
        return rendering.RENDERERS[format](self, related)

    def __repr__(self) -> str:
        return self.render()

    def _repr_html_(self) -> str:
        return rendering.as_html(self)
