"""What a person can do now: where the work is, and the next command for each failure and question."""

import shlex

from ....actors.engine.summary import RunSummary, StaleBranch
from ....actors.operations.report.offers import OVERWRITES, Offer, results_of
from ....actors.policy.command_lines import command_line
from ..phrasing import FATES, listed
from ..text import aligned, counted, one_line
from .questions import question_text

LISTED_MAX = 10


def next_steps(summary: RunSummary, live: bool) -> list[str]:
    """Paragraphs. `live` says that a process goes on driving the run."""
    ended = summary.state in ("completed", "failed", "cancelled")
    following, landing = summary.following, summary.integration
    is_proposed = following and landing and following.pushed == landing.commit and following.state != "closed"
    parts = [
        _work(summary) if ended and not is_proposed else [],
        _findings(summary) if ended else [],
        [] if is_proposed else _moved_base(summary),
        _failures(summary),
        _left_out(summary),
    ]
    asked = summary.questions
    parts += [[question_text(each, asked, summary.run, evidence=False)] for each in asked[:LISTED_MAX]]
    if asked:
        which = f"all {len(asked)} questions" if len(asked) > LISTED_MAX else "the evidence"
        parts.append([f"For {which}: {command_line('inbox', summary.run)}"])
    if summary.state == "paused" or summary.problem or not (live or ended):
        parts.append([f"{'Then go' if asked else 'Go'} on with: {resume_line(summary.run)}"])
    return ["\n".join(lines) for lines in parts if lines]


def resume_line(run: str, *flags: str) -> str:
    return shlex.join(("segue", "resume", run, *flags))


def _work(summary: RunSummary) -> list[str]:
    results, landing = results_of(summary), summary.integration
    stale = {each.branch: each for each in summary.stale_branches}
    what = "The work" if summary.state == "completed" else "The completed work"
    if not results:
        return []
    if landing and results[0].task is None and len(landing.landed) != landing.expected:
        what = "The work that landed"
    if summary.merged_into:
        return [f"{what} is merged into {one_line(summary.merged_into)}."]
    if len(results) == 1 and (results[0].host == "local" or results[0].task is None):
        return _merge_advice(summary, what, results[0], stale.get(results[0].branch))
    rows = [(f"  {one_line(offer.branch)}", _remark(offer, stale.get(offer.branch))) for offer in results]
    return [
        f"{what} is on {len(results)} branch{'es' * (len(results) > 1)}:",
        *aligned(rows[:LISTED_MAX]),
        *_more(len(results)),
        "To merge the verified commits into one checked branch:",
        f"    {shlex.join(('segue', 'integrate', summary.run))}",
    ]


def _merge_advice(summary: RunSummary, what: str, offer: Offer, stale: StaleBranch | None) -> list[str]:
    branch = one_line(offer.branch)
    if offer.host != "local":
        lead = (
            f"{what} is on host {one_line(offer.host)}, where {branch} may have moved. There, take the commit"
        )
    elif stale is None:
        lead = f"{what} is on the branch {branch}"
    elif stale.state == "lost":
        return [f"{what} was on the branch {branch}, and git no longer has its verified commit."]
    else:
        lead = f"{what} was on the branch {branch}, which {FATES[stale.state]}. Take the verified commit"
    if summary.moved_base and summary.moved_base.conflicts:
        return [f"{lead}."]
    merge = shlex.join(
        ("git", "merge", offer.branch if offer.host == "local" and not stale else offer.commit)
    )
    if any(warning.kind == OVERWRITES for warning in summary.warnings):
        return [
            f"{lead}.",
            "Do not merge it yet: it would overwrite the files of yours that are named above.",
        ]
    return [f"{lead}:", f"    {merge}"]


def _moved_base(summary: RunSummary) -> list[str]:
    moved = summary.moved_base
    if moved is None:
        return []
    name = one_line(moved.branch)
    if moved.conflicts:
        how = f"conflicts with it in {one_line(listed(moved.conflicts, 3))}"
    else:
        how = (
            "has not been checked with them"
            if moved.conflicts is None
            else "merges cleanly, but has not been checked with them"
        )
    return [
        f"{name} has {counted(moved.commits, 'commit')} that the work lacks. The work {how}.",
        "To bring it up to date, and check the result:",
        f"    {shlex.join(('segue', 'integrate', summary.run, '--onto', moved.branch))}",
    ]


def _remark(offer: Offer, stale: StaleBranch | None) -> str:
    if offer.host != "local":
        return f"on {one_line(offer.host)}, verified at {offer.commit[:12]}"
    return f"{FATES[stale.state]}; verified at {offer.commit[:12]}" if stale else ""


def _findings(summary: RunSummary) -> list[str]:
    """Those that no other task has taken in."""
    used = {parent for task in summary.tasks if task.commit for parent in task.after}
    tasks = [task.id for task in summary.tasks if task.commit and task.findings and task.id not in used]
    if not tasks:
        return []
    whose = one_line(tasks[0]) if len(tasks) == 1 else counted(len(tasks), "task")
    return [
        f"The findings of {whose} are in the report:",
        f"    {shlex.join(('segue', 'report', summary.run))}",
    ]


def _failures(summary: RunSummary) -> list[str]:
    failed = [task for task in summary.tasks if task.status == "failed"]
    broken = [task for task in failed if task.reason != "cancelled"]
    lines: list[str] = []
    for task in broken[:LISTED_MAX]:
        lines.append(f"{one_line(task.id)} failed: {one_line(task.reason or '')}")
        lines += [f"    {command_line(verb, summary.run, task.id)}" for verb in ("why", "retry")]
    lines += _more(len(broken))
    if len(failed) > 1 or len(failed) > len(broken):
        which = "failed" if len(failed) == len(broken) else "failed or cancelled" if broken else "cancelled"
        retry = command_line("retry", summary.run, flags=("--failed",))
        lines += [f"To take up every {which} task again:", f"    {retry}"]
    return lines


def _left_out(summary: RunSummary) -> list[str]:
    left_out = list(summary.integration.left_out.items()) if summary.integration else []
    lines = [one_line(f"{id} is left out of the integration: {why}") for id, why in left_out[:LISTED_MAX]]
    again = shlex.join(("segue", "integrate", summary.run))
    return lines and [*lines, *_more(len(left_out)), "To try again:", f"    {again}"]


def _more(count: int) -> list[str]:
    return [f"  … and {count - LISTED_MAX} more"] if count > LISTED_MAX else []
