"""A run's report as Markdown. Whatever came from a worker or a plan is escaped or fenced."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path

from ...actors.engine.summary import Review
from ...actors.operations.report.run_report import Findings, Landable, RunReport, TaskReport, compile_report
from ...actors.store.runs import is_live
from ...actors.store.trace_file import TraceReader
from ..output import harmless
from .history.story import check_outcome
from .phrasing import FATES, last_lines, short, time_in_words
from .status.repairs import repair_outcome, repair_subject
from .status.warnings import kinds_in_brief, paths_line, raised_in
from .text import counted, one_line

_MARKUP = re.compile(r"[\\`*\[\]<>|&~#$]|(?<![^\W_])_|_(?![^\W_])|(?<=:)/(?=/)|(?<=www)\.")
_OPENS_BLOCK = re.compile(r"^(\d*)([-+=.)])")
_BACKTICKS = re.compile(r"`+")
_OUTPUT_ROWS = 30


def markdown_report(trace: Path) -> str:
    """Findings are in it byte for byte, so pass it through `harmless` on its way to a terminal."""
    live = is_live(trace)
    return markdown_of(compile_report(TraceReader(trace).fold(), trace, live))


def markdown_of(run: RunReport) -> str:
    blocks = [*_overview(run), *_table(run), *_questions(run), *_integration(run), *_repairs(run), "## Tasks"]
    fates = fates_of(run)
    for task in run.tasks:
        blocks += _task(task, fates[task.branch])
    return "\n\n".join(blocks) + "\n"


def fates_of(run: RunReport) -> defaultdict[str | None, str]:
    """By branch, the words to put after its name: none for a branch that is where it was verified."""
    return defaultdict(str, {each.branch: f" (it {FATES[each.state]})" for each in run.stale_branches})


def checks_in_brief(task: TaskReport) -> str:
    proof = task.proof
    if proof.checking == "passed":
        flaky = sum(check.flaky for check in proof.checks)
        return f"{len(proof.checks)} passed" + (f", {flaky} flaky" if flaky else "")
    if proof.checking == "unfinished":
        return "unfinished" if proof.checks else "not run"
    return proof.checking


def _overview(run: RunReport) -> Iterator[str]:
    yield f"# {_text(run.name)}: {run.state}"
    tally = ", ".join(f"{n} {status}" for status, n in Counter(task.status for task in run.tasks).items())
    where = "simulated" if run.simulated else f"on the {run.backend} backend"
    size = counted(len(run.tasks), "task")
    yield f"Run {_code(run.run)}, {where}, from {_code(short(run.base))}. {size}: {tally}."
    if run.problem:
        yield f"**It could not start.** {_text(run.problem)}"
    yield from _warnings(run)


def _warnings(run: RunReport) -> Iterator[str]:
    """Before all that grows with the run, so that a report which is cut to fit still has them."""
    if run.warnings:
        yield "## Warnings"
    for raised in raised_in(run):
        yield f"**{_text(raised.title)}**"
        yield _fenced(harmless(f"{raised.warning.text}\n{paths_line(raised.warning)}").strip("\n"))
    if run.warnings:
        yield "## Outcomes"


def _table(run: RunReport) -> Iterator[str]:
    fates = fates_of(run)
    rows = [("Task", "Outcome", "Checks run by segue", "Files changed", "Attempts", "Branch"), ("---",) * 6]
    for task in run.tasks:
        files = str(len(task.verified.files)) if task.verified else ""
        id, branch = (_code(text).replace("|", "\\|") for text in (task.id, task.branch or ""))
        warned = f", **{counted(len(task.warnings), 'warning')}**" if task.warnings else ""
        rows.append(
            (
                id,
                task.status + warned,
                checks_in_brief(task),
                files,
                str(task.attempts),
                branch + fates[task.branch],
            )
        )
    yield "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _questions(run: RunReport) -> Iterator[str]:
    if run.questions:
        yield "## Waiting for a person"
        yield _bullets(
            f"{', '.join(map(_code, each.tasks or [each.id]))}: {_text(f'{each.text} {each.remedy}')}"
            for each in run.questions
        )


def _integration(run: RunReport) -> Iterator[str]:
    yield "## Integration"
    result, fates = run.integration, fates_of(run)
    if result is not None and result.branch and result.commit:
        checks = ", ".join(f"{_code(each.command)} exited {each.exit}" for each in result.checks)
        fate = fates[result.branch]
        held = f"{fate} held" if fate else " holds"
        held += f" {counted(len(result.landed), 'task')} at {_code(short(result.commit))}"
        yield f"{_code(result.branch)}{held}. Checks of the merged work: {checks or 'none (unchecked)'}."
    elif run.order:
        yield (
            "Nothing has landed."
            if result
            else "Not integrated. `segue integrate` merges and checks the work."
        )
    if not run.order:
        yield "No completed task has changed a file, so there is nothing to integrate."
        return
    yield "The order in which to integrate:"
    yield "\n".join(f"{n}. {_landable(each, fates[each.branch])}" for n, each in enumerate(run.order, 1))


def _landable(work: Landable, branch_fate: str) -> str:
    fate = " (landed)" if work.landed else f" (left out: {_text(work.left_out)})" if work.left_out else ""
    branch = _code(work.branch or "no branch") + branch_fate
    return f"{_code(work.task)}: {branch} at {_code(short(work.commit))}{fate}"


def _repairs(run: RunReport) -> Iterator[str]:
    if run.repairs:
        yield "## Repairs"
    for repair in run.repairs:
        yield f"**{_text(repair.id)}**: {_text(repair_subject(repair))}"
        seen = repair.verified
        facts = {
            "Outcome": _text(repair_outcome(repair)),
            "Agent": repair.agent and f"{_text(repair.agent)}, {counted(repair.attempts, 'attempt')}",
            "Files changed": seen and ", ".join(map(_code, seen.files)),
            "Checks run by segue": seen
            and ", ".join(f"{_code(each.command)} exited {each.exit}" for each in seen.checks),
            "Claimed by the repairer": repair.claimed and _text(repair.claimed.summary),
        }
        reviews = map(_verdict, repair.reviews)
        yield _bullets([*(f"{name}: {value}" for name, value in facts.items() if value), *reviews])


def _verdict(review: Review) -> str:
    verdict = "approved" if review.approved else "asked for changes to"
    words = f": {_text(review.summary)}" if review.summary else ""
    return f"{_text(review.reviewer)} {verdict} {_code(short(review.commit))}{words}"


def _task(task: TaskReport, fate: str) -> Iterator[str]:
    yield f"### {_text(task.id)}: {task.status}"
    yield f"> {_text(task.objective)}"
    took = task.started_ms and task.ended_ms and time_in_words(task.ended_ms - task.started_ms)
    facts = {
        "After": ", ".join(map(_code, task.after)),
        "Agent": task.host
        and f"{_text(task.agent)} on {_text(task.host)}, {counted(task.attempts, 'attempt')}",
        "Took": took,
        "Workspace": " at ".join(map(_code, dict.fromkeys(filter(None, (task.workspace, task.path))))),
        "Branch": task.branch and _code(task.branch) + fate,
        "Commit": task.commit and _code(task.commit),
        "Warned": _text(f"{kinds_in_brief(task.warnings)}, given above") if task.warnings else "",
    }
    if any(facts.values()):
        yield _bullets(f"{name}: {value}" for name, value in facts.items() if value)
    if task.blockers:
        yield "**Blockers**"
        yield _bullets(map(_text, task.blockers))
    if task.host is not None:
        yield from _claimed(task)
        yield from _verified(task)
    yield from _reviews(task)
    if task.found is not None:
        yield "**Findings** (the worker's words)"
        yield from _findings(task.found)


def _claimed(task: TaskReport) -> Iterator[str]:
    claim = task.claimed
    yield f"**Claimed by {'a person' if claim and claim.by_person else 'the worker'}**"
    if claim is None:
        yield "It has not reported the task done."
        return
    said = {
        "Summary": _text(claim.summary),
        "Files": ", ".join(map(_code, claim.files)) or "none named",
        "Checks": _text(claim.checks),
        "Handoff": _text(claim.handoff),
    }
    yield _bullets(f"{name}: {value}" for name, value in said.items() if value)


def _verified(task: TaskReport) -> Iterator[str]:
    proof = task.proof
    yield "**Verified by segue**" + (f" at {_code(short(proof.commit))}" if proof.commit else "")
    if task.verified is None:
        yield "Nothing."
        return
    seen = [f"Files changed: {', '.join(map(_code, task.verified.files)) or 'none'}"]
    seen += [f"{_code(check.command)} {check_outcome(check)}" for check in proof.checks]
    if not proof.checks:
        seen.append(
            "Checks: " + ("unchecked (the task has none)" if proof.checking == "unchecked" else "not run")
        )
    yield _bullets(seen)
    for check in proof.checks:
        if (check.exit or check.timed_out) and check.output.strip():
            yield _fenced(last_lines(check.output, _OUTPUT_ROWS))
    if logs := [
        f"The log of {_code(each.command)}: {_code(each.log)}" for each in task.verified.checks if each.log
    ]:
        yield _bullets(logs)


def _reviews(task: TaskReport) -> Iterator[str]:
    if task.reviews:
        yield "**Reviews**"
    for review, findings in zip(task.reviews, task.review_findings, strict=True):
        yield _verdict(review)
        if findings is not None:
            yield from _findings(findings)


def _findings(findings: Findings) -> Iterator[str]:
    if not findings.whole:
        held = f"This is the beginning of {findings.size_bytes:,} bytes." if findings.text else ""
        yield f"The stored file is not beside this trace. {held}".rstrip()
    if findings.text:
        yield _fenced(findings.text)


def _bullets(items: Iterable[str]) -> str:
    return "\n".join(f"- {item}" for item in items)


def _text(text: str) -> str:
    return _OPENS_BLOCK.sub(r"\1\\\2", _MARKUP.sub(r"\\\g<0>", one_line(text)))


def _longest_ticks(text: str) -> int:
    return max(map(len, _BACKTICKS.findall(text)), default=0)


def _code(text: str) -> str:
    line = one_line(text)
    ticks, space = "`" * (_longest_ticks(line) + 1), " " * ("`" in line)
    return f"{ticks}{space}{line}{space}{ticks}" if line else ""


def _fenced(text: str) -> str:
    fence, ending = "`" * max(_longest_ticks(text) + 1, 3), "" if text.endswith("\n") else "\n"
    return f"{fence}text\n{text}{ending}{fence}"
