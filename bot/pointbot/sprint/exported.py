"""The sprints of an export, which names an issue's sprints but gives no date or state for them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import date, timedelta
from statistics import median_low

from pointbot.forecast.items import WorkItem
from pointbot.sprint.assessment import OpenSprint
from pointbot.sprint.history import MOST_SPRINTS, FinishedSprint, series
from pointbot_estimators.forecast.pace import MIN_SPRINTS

_LONGEST_SPRINT = timedelta(weeks=4)


class ExportedSprints:
    def __init__(self, items: Sequence[WorkItem]) -> None:
        #: By sprint, the issues that were last in it.
        self._members: dict[str, list[WorkItem]] = defaultdict(list)
        #: Sprints that an issue has been carried out of, which only closing them does.
        self._left: set[str] = set()
        began = _beginnings(items)
        for item in items:
            if names := item.issue.sprints:
                last = _last(names, began)
                self._members[last].append(item)
                self._left.update(name for name in names if name != last)
        days = {name: _days(work) for name, work in self._members.items()}
        self._days = {name: own for name, own in days.items() if own}
        self.upcoming = [
            OpenSprint(name, "active" if days[name] else "future", self._members[name])
            for name in sorted(self._members, key=_by_number)
            if self._is_open(name)
        ]

    def finished(self, like: str) -> list[FinishedSprint]:
        """Where boards run side by side, only the sprints that are named `like` this one."""
        running, found = {sprint.name for sprint in self.upcoming}, []
        for name, days in self._days.items():
            if name not in running:
                # An issue that went back to the backlog still names its last sprint.
                end = median_low(days)
                work = self._members[name]
                work = [i for i in work if i.finished and i.finished - end <= _LONGEST_SPRINT]
                found.append(FinishedSprint(name, None, end, work))
        found.sort(key=lambda sprint: sprint.end)
        alike = [sprint for sprint in found if series(sprint.name) == series(like)]
        if len(alike) >= MIN_SPRINTS:
            first, last = alike[-MIN_SPRINTS].end, alike[-1].end
            in_a_row = last - first <= MIN_SPRINTS * _LONGEST_SPRINT
            if in_a_row and sum(first <= sprint.end <= last for sprint in found) > MIN_SPRINTS:
                found = alike
        return found[-MOST_SPRINTS:]

    def _is_open(self, name: str) -> bool:
        """It holds open issues, and no sprint of its board began to finish work after it did."""
        if name in self._left or all(item.issue.done for item in self._members[name]):
            return False
        if not (own := self._days.get(name)):
            return True
        anywhere = [days[0] for days in self._days.values()]
        alike = [days[0] for other, days in self._days.items() if series(other) == series(name)]
        board = alike if len(alike) > 1 else anywhere
        return own[-1] >= max(board) and max(anywhere) - median_low(own) <= _LONGEST_SPRINT


def _days(items: Sequence[WorkItem]) -> list[date]:
    return sorted(item.finished for item in items if item.finished)


def _beginnings(items: Sequence[WorkItem]) -> dict[str, date]:
    """By sprint, the day by which a quarter of the finished issues that name it were finished."""
    named = defaultdict(list)
    for item in items:
        for name in item.issue.sprints:
            named[name].append(item)
    return {name: days[len(days) // 4] for name, work in named.items() if (days := _days(work))}


def _last(names: Sequence[str], began: dict[str, date]) -> str:
    """Jira lists an issue's sprints in no sure order. Numbers and dates together overrule it."""
    listed_last = names[-1]
    highest = max((name for name in names if series(name) == series(listed_last)), key=_by_number)
    later = began.get(highest, date.max) >= began.get(listed_last, date.max)
    return highest if later else listed_last


def _by_number(name: str) -> tuple[bool, list[int], str]:
    numbers = list(map(int, re.findall(r"[0-9]{1,9}", name)))
    return not numbers, numbers, name
