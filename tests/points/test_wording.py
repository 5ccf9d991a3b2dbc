"""What the model reads in a text besides its words."""

from dataclasses import replace

import pytest

from pointbot_estimators.points.default import DefaultEstimator
from pointbot_estimators.points.style import style_terms
from pointbot_estimators.points.tuning import Tuning
from pointbot_estimators.points.wording import Wording
from tests.points.backlog import story


def style(title, description=""):
    return style_terms([story(title, description)])[1].tolist()


def test_style_ignores_words_and_white_space_but_not_punctuation():
    plain = style("Fix API-12", "Café: one\ntwo")
    assert style(" Paint  UI-3456", "Cafe\u0301: три\r\n\r\nfour\n") == plain
    assert style("Fix API 12", "Café: one\ntwo") != plain
    assert style("fix API-12", "Café: one\ntwo") != plain


def test_a_story_has_the_same_style_in_any_batch():
    stories = [story(*text) for text in [("", ""), ("[A] b", "* c"), ("\x01\ud800", "\x02")]]
    rows, terms = style_terms(stories)
    for row, one in enumerate(stories):
        assert terms[rows == row].tolist() == style(one.title, one.description)


def test_issues_that_differ_only_in_style_get_their_own_estimates():
    # The words, lengths and vectors are the same.
    calm = story("check, the pump")
    loud = replace(calm, title="check! THE PUMP")
    history = [replace(s, key=f"A-{n}") for n, s in enumerate([calm, loud] * 40)], [1, 8] * 40
    asked = [calm, loud]
    assert DefaultEstimator().fit(*history).predict(asked).tolist() == [1, 8]
    assert len(set(DefaultEstimator(Tuning(style=1e-9)).fit(*history).predict(asked))) == 1


@pytest.mark.parametrize("title", ["add it", "[UI] [v2] Add it", "Billing: add it", "[UI] a: ADD"])
def test_the_opening_word_comes_after_any_tags(title):
    add, other, given = Wording.of([story("Add"), story("Adding it"), story(title)]).openings
    assert given == add != other
