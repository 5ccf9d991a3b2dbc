from itertools import permutations

import pytest

from pointbot.files.issues import read_issues
from tests.files.samples import field, read, save


def numbered(*numbers):
    return [["key", "title"], *([f"AB-{number}", "t"] for number in numbers)]


def numbers(files):
    return [int(key[3:]) for key in field(files, "key")]


@pytest.mark.parametrize(
    ("given", "expected"), [([1, 90, 2, 10], [1, 90, 2, 10]), ([10, 9, 2, 3, 1], [1, 3, 2, 9, 10])]
)
def test_without_dates_the_file_is_reversed_if_keys_mostly_descend(tmp_path, given, expected):
    assert numbers(read(tmp_path, numbered(*given))) == expected


def test_dates_come_before_keys_and_an_undated_issue_follows_its_neighbour(tmp_path):
    text = "key,title,created\nAB-3,t,2026-03-01\nAB-9,t,2026-01-01\nAB-2,t,\nAB-1,t,2026-02-01\n"
    assert numbers(read(tmp_path, text)) == [9, 1, 2, 3]


def test_overlapping_parts_in_any_order(tmp_path):
    parts = [(3, 2, 1), (5, 4, 3), (6, 7)]
    paths = [save(tmp_path, numbered(*part), f"{part[0]}.csv") for part in parts]
    for order in permutations(paths):
        files = read_issues(order)
        assert numbers(files) == [1, 2, 3, 4, 5, 6, 7]
        assert files.notes[-1] == "Counted once: 1 repeated row (AB-3)."


def test_the_row_updated_last_wins_and_a_restriction_stays(tmp_path):
    old = save(
        tmp_path, "key,title,points,updated,security\nAB-1,Old,3,2026-01-01,Staff\n", "a.csv"
    )
    new = save(tmp_path, "key,title,points,updated\nAB-1,New,8,2026-02-01\n", "b.csv")
    for order in permutations([old, new]):
        (issue,) = read_issues(order).issues
        assert (issue.title, issue.points, issue.restricted) == ("New", 8, True)


def test_repeats_that_disagree_are_named(tmp_path):
    files = read(tmp_path, "key,title,points\nAB-1,t,3\nAB-1,t,5\n")
    assert field(files, "points") == [5]
    assert "AB-1 as 5" in files.notes[-1]


def test_rows_without_jira_keys_are_not_confused(tmp_path):
    red = save(tmp_path, "id,title\n1,One\n", "red.csv")
    blue = save(tmp_path, "id,title\n1,Uno\n", "blue.csv")
    twins = save(tmp_path, "title\nSame\nSame\n", "twins.csv")
    files = read_issues([red, blue, twins, twins])
    assert field(files, "key") == ["1", "1", "row 2", "row 3"]
    assert len(set(field(files, "id"))) == 4


@pytest.mark.parametrize("step", [1, -1])
def test_a_later_export_takes_an_issue_out_of_its_epic_and_sprint(tmp_path, step):
    header = "key,title,updated,parent,sprint\n"
    old = save(tmp_path, f"{header}AB-2,t,2026-01-05,AB-1,S1\nAB-3,t,2026-01-05,AB-1,S1\n", "a.csv")
    new = save(tmp_path, f"{header}AB-2,t,2026-02-05,,\nAB-3,t,2026-01-05,AB-1,S1\n", "b.csv")
    files = read_issues([old, new][::step])
    assert field(files, "parent") == ["", "AB-1"]
    assert field(files, "sprints") == [(), ("S1",)]


@pytest.mark.parametrize("step", [1, -1])
def test_a_later_export_with_fewer_columns_leaves_an_issue_in_its_version(tmp_path, step):
    old = save(tmp_path, "key,title,updated,parent,fix version\nAB-2,t,2026-01-05,AB-1,v2\n")
    new = save(tmp_path, "key,title,updated\nAB-2,t,2026-02-05\n", "b.csv")
    files = read_issues([old, new][::step])
    assert (field(files, "versions"), field(files, "parent")) == ([("v2",)], ["AB-1"])
