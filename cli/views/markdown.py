"""A run's report as Markdown. Whatever came from a worker or a plan is escaped or fenced."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path

from ...actors.engine.summary import Review
from ...actors.operations.report.run_report import Findings, Landable, RunReport, TaskReport, compile_report
from ...actors.store.runs import is_live
from ...actors.store.trace_file import TraceReader
from ..output import harmless
from .history.story import check_outcome
from .markup import bullets, code, escaped, fenced
from .phrasing import FATES, last_lines, short, time_in_words
from .status.repairs import repair_outcome, repair_subject
from .status.usage import budget_in_words, usage_in_full, usage_line
from .status.warnings import kinds_in_brief, paths_line, raised_in
from .text import counted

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
    yield f"# {escaped(run.name)}: {run.state}"
    tally = ", ".join(f"{n} {status}" for status, n in Counter(task.status for task in run.tasks).items())
    where = "simulated" if run.simulated else f"on the {run.backend} backend"
    size = counted(len(run.tasks), "task")
    yield f"Run {code(run.run)}, {where}, from {code(short(run.base))}. {size}: {tally}."
    if used := usage_line(run.usage, run.budget):
        yield escaped(used)
    if run.problem:
        yield f"**It could not start.** {escaped(run.problem)}"
    yield from _warnings(run)


def _warnings(run: RunReport) -> Iterator[str]:
    """Before all that grows with the run, so that a report which is cut to fit still has them."""
    if run.warnings:
        yield "## Warnings"
    for raised in raised_in(run):
        yield f"**{escaped(raised.title)}**"
        yield fenced(harmless(f"{raised.warning.text}\n{paths_line(raised.warning)}").strip("\n"))
    if run.warnings:
        yield "## Outcomes"


def _table(run: RunReport) -> Iterator[str]:
    fates = fates_of(run)
    rows = [("Task", "Outcome", "Checks run by segue", "Files changed", "Attempts", "Branch"), ("---",) * 6]
    for task in run.tasks:
        files = str(len(task.verified.files)) if task.verified else ""
        id, branch = (code(text).replace("|", "\\|") for text in (task.id, task.branch or ""))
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
        yield bullets(
            f"{', '.join(map(code, each.tasks or [each.id]))}: {escaped(f'{each.text} {each.remedy}')}"
            for each in run.questions
        )


def _integration(run: RunReport) -> Iterator[str]:
    yield "## Integration"
    result, fates = run.integration, fates_of(run)
    if result is not None and result.branch and result.commit:
        checks = ", ".join(f"{code(each.command)} exited {each.exit}" for each in result.checks)
        fate = fates[result.branch]
        held = f"{fate} held" if fate else " holds"
        held += f" {counted(len(result.landed), 'task')} at {code(short(result.commit))}"
        yield f"{code(result.branch)}{held}. Checks of the merged work: {checks or 'none (unchecked)'}."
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
    fate = " (landed)" if work.landed else f" (left out: {escaped(work.left_out)})" if work.left_out else ""
    branch = code(work.branch or "no branch") + branch_fate
    return f"{code(work.task)}: {branch} at {code(short(work.commit))}{fate}"


def _repairs(run: RunReport) -> Iterator[str]:
    if run.repairs:
        yield "## Repairs"
    for repair in run.repairs:
        yield f"**{escaped(repair.id)}**: {escaped(repair_subject(repair))}"
        seen = repair.verified
        facts = {
            "Outcome": escaped(repair_outcome(repair)),
            "Agent": repair.agent and f"{escaped(repair.agent)}, {counted(repair.attempts, 'attempt')}",
            "Files changed": seen and ", ".join(map(code, seen.files)),
            "Checks run by segue": seen
            and ", ".join(f"{code(each.command)} exited {each.exit}" for each in seen.checks),
            "Claimed by the repairer": repair.claimed and escaped(repair.claimed.summary),
        }
        reviews = map(_verdict, repair.reviews)
        yield bullets([*(f"{name}: {value}" for name, value in facts.items() if value), *reviews])


def _verdict(review: Review) -> str:
    verdict = "approved" if review.approved else "asked for changes to"
    words = f": {escaped(review.summary)}" if review.summary else ""
    return f"{escaped(review.reviewer)} {verdict} {code(short(review.commit))}{words}"


def _task(task: TaskReport, fate: str) -> Iterator[str]:
    yield f"### {escaped(task.id)}: {task.status}"
    yield f"> {escaped(task.objective)}"
    took = None if (time_ms := task.time_ms()) is None else time_in_words(time_ms)
    facts = {
        "After": ", ".join(map(code, task.after)),
        "Items from": ", ".join(map(code, task.items_from)),
        "Item": task.item and code(task.item),
        "Listed": task.items is not None and (", ".join(map(code, task.items)) or "no items"),
        "Agent": task.host
        and f"{escaped(task.agent)} on {escaped(task.host)}, {counted(task.attempts, 'attempt')}",
        "Took": took,
        "Usage": escaped(usage_in_full(task.usage)),
        "Budget": task.budget and escaped(budget_in_words(task.budget)),
        "Workspace": " at ".join(map(code, dict.fromkeys(filter(None, (task.workspace, task.path))))),
        "Branch": task.branch and code(task.branch) + fate,
        "Commit": task.commit and code(task.commit),
        "Warned": escaped(f"{kinds_in_brief(task.warnings)}, given above") if task.warnings else "",
    }
    if any(facts.values()):
        yield bullets(f"{name}: {value}" for name, value in facts.items() if value)
    if task.blockers:
        yield "**Blockers**"
        yield bullets(map(escaped, task.blockers))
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
        "Summary": escaped(claim.summary),
        "Files": ", ".join(map(code, claim.files)) or "none named",
        "Checks": escaped(claim.checks),
        "Handoff": escaped(claim.handoff),
    }
    yield bullets(f"{name}: {value}" for name, value in said.items() if value)


def _verified(task: TaskReport) -> Iterator[str]:
    proof = task.proof
    yield "**Verified by segue**" + (f" at {code(short(proof.commit))}" if proof.commit else "")
    if task.verified is None:
        yield "Nothing."
        return
    seen = [f"Files changed: {', '.join(map(code, task.verified.files)) or 'none'}"]
    seen += [f"{code(check.command)} {check_outcome(check)}" for check in proof.checks]
    if not proof.checks:
        seen.append(
            "Checks: " + ("unchecked (the task has none)" if proof.checking == "unchecked" else "not run")
        )
    yield bullets(seen)
    for check in proof.checks:
        if (check.exit or check.timed_out) and check.output.strip():
            yield fenced(last_lines(check.output, _OUTPUT_ROWS))
    if logs := [
        f"The log of {code(each.command)}: {code(each.log)}" for each in task.verified.checks if each.log
    ]:
        yield bullets(logs)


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
        yield fenced(findings.text)
