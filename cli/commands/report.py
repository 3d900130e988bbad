"""`segue report`."""

import sys
from pathlib import Path
from typing import Annotated

import msgspec
import typer

from ...actors.operations.report.publishing import find_publisher
from ...actors.operations.report.publishing import publish as publish_page
from ...actors.operations.report.run_report import compile_report
from ...actors.store.runs import find_trace, is_live
from ...actors.store.trace_file import TraceReader
from ..options import Json, RunArgument, Yes
from ..output import consent, harmless, notice, show, show_json
from ..saving import save
from ..views.markdown import markdown_report
from ..views.text import one_line

Html = Annotated[
    Path | None,
    typer.Option("--html", metavar="FILE", help="Write one page that works offline, with a trace viewer."),
]
Publish = Annotated[
    bool, typer.Option("--publish", help="Publish that page to your Superset organization, after asking.")
]

_WARNING = (
    "The published page is lasting, and visible to everyone in your Superset organization. It holds "
    "this run's objectives, diffs, findings, check output and screens, with known secrets masked. "
    "Publish it?"
)


def report(
    run: RunArgument = None, json: Json = False, html: Html = None, publish: Publish = False, yes: Yes = False
) -> None:
    """Sum a run up, as Markdown: what each worker claimed, what segue verified, and what to integrate."""
    trace = find_trace(run)
    url = _share(trace, html, publish, yes) if html or publish else None
    if json:
        live = is_live(trace)
        run_report = msgspec.to_builtins(compile_report(TraceReader(trace).fold(), trace, live))
        show_json(run_report | {"html": html and str(html.absolute()), "url": url})
    elif url:
        show(url)
    elif not (html or publish):
        text = markdown_report(trace)
        sys.stdout.buffer.write((harmless(text) if sys.stdout.isatty() else text).encode())
        sys.stdout.buffer.flush()


def _share(trace: Path, file: Path | None, publish: bool, yes: bool) -> str | None:
    from ..views.page.render import html_report

    page = html_report(trace)
    if file is not None:
        save(file, page.encode())
        notice(f"Wrote {file}")
    if not publish:
        return None
    publisher = find_publisher()
    if yes:
        notice(_WARNING.removesuffix(" Publish it?"))
    if not consent(_WARNING, yes):
        notice("Nothing was published.")
        return None
    run = TraceReader(trace).header.environment.run
    return publish_page(publisher, page, run, one_line(f"segue run {run}"))
