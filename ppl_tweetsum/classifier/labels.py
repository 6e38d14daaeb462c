"""What the classifier tells of a post and of a number. training/README.md defines each label."""

GRADES = ("informs", "develops", "is_major")
"""Whether a post has at least grade 1, 2 and 3."""
KINDS = (
    "happening", "deaths", "injuries", "missing", "victim", "damage", "evacuation", "outage", "closure",
    "ending", "response", "aid", "decision", "suspect", "arrest", "cause", "mourning", "statement",
    "protest", "forecast", "record", "denial", "business", "goal", "foul", "result",
)  # fmt: skip
POST_LABELS = (*GRADES, "is_fact", "is_opinion", "is_tentative", "revises", *KINDS)
WORDED = ("ending", "denial")
"""These hang on a word or two, as in "called off", so a logistic regression on words has half the say."""

MEASURES = {
    "dead": ["deaths"],
    "injured": ["injuries"],
    "missing": ["missing"],
    "displaced": ["evacuation"],
    "affected": ["evacuation"],
    "without supply": ["outage"],
    "buildings hit": ["damage"],
    "arrested": ["arrest"],
    "cases": ["injuries", "happening"],
    "magnitude": ["happening"],
    "score": ["goal", "result"],
}
"""The quantities of which an event has one running figure, and the kinds of post that give each."""
NUMBER_LABELS = (*MEASURES, "amount", "aside", "none")
"""An "amount" is any other figure of the event. An "aside" counts a part of it, or something else."""
