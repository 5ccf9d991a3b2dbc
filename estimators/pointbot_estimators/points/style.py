"""How a story is written, whatever it says: its capitals, digits and punctuation.

Templates, tools and parts of a team each have their habits, both in writing and in estimating.
"""

import string
from collections.abc import Sequence
from unicodedata import normalize

import numpy as np

from pointbot_estimators.points.cards import Indices
from pointbot_estimators.points.story import Story

_MAX_CHARACTERS = 1000
_START, _END = 1, 2
# By byte of UTF-8. Letters of other alphabets count as small ones.
_KINDS = np.full(256, ord("a"))
_KINDS[: ord("!")] = ord(" ")
for _marks in (string.ascii_uppercase, string.digits, *string.punctuation):
    _KINDS[list(_marks.encode())] = ord(_marks[0])


def style_terms(stories: Sequence[Story]) -> tuple[Indices, Indices]:
    """The row and the hash of every three marks in a row. "Fix API-12" has the marks "Aa A-0"."""
    texts = [
        normalize("NFKC", f" {text[:_MAX_CHARACTERS].strip()} ").encode(errors="replace")
        for story in stories
        for text in (story.title, story.description)
    ]
    lengths = np.array([len(text) for text in texts], np.intp)
    ends = lengths.cumsum()
    marks = _KINDS[np.frombuffer(b"".join(texts), np.uint8)]
    marks[ends - lengths], marks[ends - 1] = _START, _END
    kept = np.flatnonzero(np.diff(marks, prepend=0))
    marks, rows = marks[kept], np.searchsorted(ends[1::2], kept, side="right")
    triples = (marks[:-2] << 16 | marks[1:-1] << 8 | marks[2:]) * 2_654_435_761 >> 16
    inside = rows[:-2] == rows[2:]
    return rows[2:][inside], triples[inside]
