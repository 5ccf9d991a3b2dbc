#!/usr/bin/env python3
"""Remove each safety guard in turn from a copy of the code, and expect its test to fail."""

import os
import re
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

ROOT = Path(__file__).parents[1]
SOURCE = ROOT / "bot" / "pointbot"


class Guard(NamedTuple):
    #: A fault that a real Jira integration had, or that this one had.
    fault: str
    file: str
    code: str
    without: str
    #: A file of tests/bot, less its "test_", and after a colon an expression for pytest's -k.
    test: str


# fmt: off
GUARDS = [
    Guard("The cursor passes issues that the index has not shown", "sync/schedule.py",
          "min(state.synced_at, now) - overlap", "now",
          "nothing_missed: lagging_search_index and cloud-5"),
    Guard("A webhook outruns the index", "worker/schedule.py",
          "_NUDGE_DELAYS = (1, 10)", "_NUDGE_DELAYS = (1,)", "processes: poll_for_the_index"),
    Guard("A UTC time is read in a zone west of UTC", "jira/jql.py",
          '"-{minutes}m"', '"{moment:%Y-%m-%d %H:%M}"', "nothing_missed: Pago_Pago"),
    Guard("An upper bound is read in a zone east of UTC", "jira/jql.py",
          '"-{minutes}m"', '"-{minutes}m" AND {field} <= "{now:%Y-%m-%d %H:%M}"',
          "nothing_missed: Kiritimati"),
    Guard("An expired token gives no issues and no error", "jira/transport.py",
          "        _check_login(response)\n", "", "nothing_missed: expired_token_is_an_error"),
    Guard("Only a header shows the failed login", "jira/transport.py",
          'or "AUTHENTICATED_FAILED" in reason', "", "nothing_missed: empty_search_after"),
    Guard("A scoped token works only at the gateway", "jira/login.py",
          "if not (cloud and _use_gateway(transport, settings)):", "if True:",
          "jira: scoped_token"),
    Guard("Paging stops after the first page", "jira/paging.py",
          'token = page.get("nextPageToken")', "token = None", "nothing_missed: repeats_once"),
    Guard("Cloud's old search is gone", "jira/paging.py",
          '"api/2/search/jql"', '"api/2/search"', "worker: new_issue_gets_one_comment"),
    Guard("The bot does not know its own comments", "comments/publisher.py",
          "comment.author == account and comment in signed", "comment in signed",
          "exactly_once: marker_copied"),
    Guard("A retry posts twice", "jira/transport.py",
          "max_retries=0", "max_retries=3, max_retry_delay=0", "exactly_once: lost_answer"),
    Guard("A redeploy forgets finished work", "jira/fetching.py",
          "self._whole_thread(raw) if self.threads else ()", "()", "exactly_once: wiped_database"),
    Guard("An event never arrives by webhook", "worker/schedule.py",
          "seconds=self._poll_seconds", "days=1", "processes: polling_goes_on"),
    Guard("A project key is a JQL keyword", "jira/jql.py",
          "map(quote, keys)", "keys", "nothing_missed: jql_keyword"),
    Guard("A moved issue is lost", "sync/intake.py",
          "if snapshot.moves and", "if False and", "nothing_missed: issue_moved_in"),
    Guard("Customers see the comment", "jira/client.py",
          "if self.project(project).service_desk:", "if False:", "no_leaks: service_project"),
    Guard("Braces become macros", "comments/links.py",
          "wiki.escape(title if", "str(title if", "no_leaks: quoted_title_stays_text"),
    Guard("The points field is found by its English name", "jira/field_choice.py",
          "self._usable(on_boards)", "[]",
          "fields: board_names_the_points_field"),
    Guard("A comment is too long", "comments/text.py",
          "body[:_LONGEST_COMMENT]", "body", "no_leaks: never_exceeds"),
    Guard("Failed passwords lock the account", "jira/login.py",
          'if cloud else f"Bearer {token}"', "", "jira: never_locks"),

    Guard("A redacted title stays in a comment", "store/queue.py",
          "issue.key, issue.title, issue.restricted", "issue.key, '', issue.restricted",
          "withdrawal: redacted_title"),
    Guard("A security level that does not move `updated` goes unseen", "worker/poll.py",
          "self._upkeep.recheck_citations(state)", "pass", "withdrawal: does_not_move_updated"),
    Guard("A comment takes its citations to a project that is not served", "worker/poll.py",
          "displaced.get(key, [])", "[]", "withdrawal: is_not_served"),
    Guard("A withdrawal waits with the edit", "delivery/round.py",
          "return is_outdated(entry.content, allowed)", "return False", "withdrawal: holds_back"),
    Guard("A clone's copy keeps a withdrawn title", "delivery/round.py",
          " + self._cloned(jobs)", "", "withdrawal: needs_no_suggestion"),
    Guard("A migration's copy keeps a withdrawn title", "delivery/upkeep.py",
          "publisher.enter(status)", "pass", "withdrawal: came_with_a_migration"),
    Guard("A clone keeps the original's card", "delivery/decisions.py",
          "facts.posted_digest == facts.digest", "facts.posted_digest in (None, facts.digest)",
          "withdrawal: clone_gets_its_own"),
    Guard("A date in the future brings a deleted comment back", "store/comments.py",
          "self.issue_created in (None, issue.created)", "self.sent_at >= issue.created",
          "poll: stays_deleted and datacenter"),
    Guard("A date in the future keeps the cap spent", "store/comments.py",
          "end=now + _HOUR", "end=now + 10**5 * _HOUR", "poll: for_one_hour_only"),
    Guard("An import holds up a person's issue", "store/queue.py",
          "sizes[minute] > _BULK", "False", "poll: ahead_of_an_import"),
    Guard("Edits escape the cap", "delivery/writer.py",
          "capped=counted", "capped=None", "poll: cap_covers_edits"),
    Guard("A project that returns to the settings is flooded", "worker/watching.py",
          "started_at=now, ", "", "poll: returns_to_the_settings"),
    Guard("One fault stops every issue", "delivery/faults.py",
          "except Exception as error:", "except OSError as error:", "poll: fault_on_one_issue"),
    Guard("A person's edit is taken for the bot's", "delivery/points_writer.py",
          "if len(written) != 1 or", "written = written[-1:]\n    if not written or",
          "poll: summary_points_and_label"),
    Guard("A failed embedder passes for success", "worker/poll.py",
          "if summary.embedder_error and not failed_before:", "if False:", "poll: is_unconfirmed"),
    Guard("A type with no field gets a comment", "delivery/decisions.py",
          "if not issue.has_field:", "if False:", "decisions: lacks_the_field"),
    Guard("A request reveals a suggestion that is held back", "delivery/decisions.py",
          "if not (facts.estimated or facts.policy.speaks_first(facts.issue)):", "if False:",
          "decisions: reveals_nothing"),
    Guard("An answer is more visible than its request", "delivery/decisions.py",
          "self.audience or self.policy.visibility", "self.policy.visibility",
          "decisions: no_more_visible"),
    Guard("A rebuilt index makes old issues new to a filter", "delivery/project_filter.py",
          "ids - before - dropped -", "ids - before -", "silence: index_is_rebuilt"),
    Guard("A pause is caught up on", "delivery/decisions.py",
          "facts.controls.was_paused_at(facts.arrived_at)", "False", "decisions: during_a_pause"),
    Guard("A late twin of a reply stays", "delivery/upkeep.py",
          "if self._delivery.preview or not since:", "if True:",
          "exactly_once: late_twin and cloud-reply"),
    Guard("An issue keeps the card of the team that it has left", "delivery/facts.py",
          'content.get("team") not in', "None not in", "policy: that_teams_card"),
]
# fmt: on


def is_noticed(guard: Guard) -> bool:
    with TemporaryDirectory() as folder:
        path = shutil.copytree(SOURCE, Path(folder, "pointbot")) / guard.file
        source = path.read_text(encoding="utf-8")
        path.write_text(source.replace(guard.code, guard.without), encoding="utf-8")
        name, _, expression = guard.test.partition(": ")
        options = ["-x", "-k", expression, "-p", "no:cacheprovider", "--basetemp", f"{folder}/tmp"]
        command = [sys.executable, "-m", "pytest", f"tests/bot/test_{name}.py", *options]
        search_path = os.pathsep.join([folder, str(ROOT / "estimators")])
        environment = os.environ | {"PYTHONPATH": search_path}
        done = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True)
    # A removal that does not even run proves nothing.
    return done.returncode == 1 and not re.search("(?m)^E +(Name|Syntax)Error", done.stdout)


def main(words: list[str]) -> int:
    """With `words`, only the guards whose fault holds one of them."""
    guards = [guard for guard in GUARDS if not words or any(w in guard.fault for w in words)]
    for guard in guards:
        if (SOURCE / guard.file).read_text(encoding="utf-8").count(guard.code) != 1:
            raise SystemExit(f"{guard.file} no longer has {guard.code!r} once. Update its guard.")
    unnoticed = 0
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        for guard, noticed in zip(guards, pool.map(is_noticed, guards), strict=True):
            unnoticed += not noticed
            print(f"{'caught' if noticed else 'MISSED':<8}{guard.fault}", flush=True)
    return int(unnoticed > 0)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
