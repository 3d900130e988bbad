"""Puts the page together.

Three things keep a worker's text from acting: the template escapes every value, the script writes only
text nodes, and the page's policy lets no script run but its own, and nothing load.
"""

import re
from base64 import b64encode
from collections import Counter
from datetime import UTC, datetime
from hashlib import sha256
from itertools import pairwise
from pathlib import Path
from typing import Any, cast

import msgspec
from jinja2 import Environment, FunctionLoader, StrictUndefined
from markupsafe import Markup, escape

from ....actors.engine.activity import INTEGRATION
from ....actors.operations.report.run_report import TaskReport, compile_report
from ....actors.store.runs import is_live
from ...output import harmless, visible
from .. import diffs
from ..history.activity import WORDS
from ..history.story import check_outcome
from ..history.tracks import History
from ..markdown import checks_in_brief, fates_of
from ..phrasing import last_lines, short, time_in_words
from ..status.repairs import repair_outcome, repair_subject
from ..status.usage import budget_in_words, usage_in_full, usage_line
from ..status.warnings import paths_line, raised_in
from ..text import counted
from .changes import changes_shown
from .graph import lay_out
from .timeline import Timeline
from .viewer import viewer_data

_CONTROL = re.compile("[\x01-\x08\x0b-\x1f]")
_QUOTED = re.compile(r"`([^`\n]+)`")
_STATUSES = ("completed", "failed", "blocked", "running", "ready", "pending")


def html_report(trace: Path) -> str:
    live, history = is_live(trace), History.of(trace)
    run = compile_report(history.ledger, trace, live)
    timeline, script = Timeline(history), _asset("page.js")
    statuses = Counter(task.status for task in run.tasks)
    numbers = {task: number for number, task in enumerate(history.ledger.overview.tasks)}
    data = msgspec.json.encode(viewer_data(history, timeline.axis)).decode()
    return (
        _templates()
        .get_template("page.html")
        .render(
            run=run,
            warnings=raised_in(run),
            fates=fates_of(run),
            history=history,
            changes=changes_shown(history, trace, run),
            files_max=diffs.FILES_MAX,
            started=datetime.fromtimestamp(run.started_ms / 1000, UTC)
            .strftime("%d %b %Y, %H:%M UTC")
            .lstrip("0"),
            tally={status: statuses[status] for status in _STATUSES if statuses[status]},
            numbers=numbers,
            troubled_first=sorted(enumerate(run.tasks), key=lambda pair: not _is_troubled(pair[1])),
            graph=lay_out(history.ledger.overview.plan),
            timeline=timeline,
            critical_edges=set(pairwise(timeline.critical)),
            words=WORDS,
            integration_lane=INTEGRATION,
            style=Markup(_asset("page.css")),
            script=Markup(script),
            script_hash=b64encode(sha256(script.encode()).digest()).decode(),
            data=Markup(data.replace("<", "\\u003c")),
        )
    )


def _asset(name: str) -> str:
    return (Path(__file__).parent / "data" / name).read_text(encoding="utf-8")


def _templates() -> Environment:
    templates = Environment(
        loader=FunctionLoader(_asset),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    helpers = (time_in_words, counted, short, last_lines, check_outcome, checks_in_brief, paths_line)
    helpers += (repair_subject, repair_outcome, usage_line, usage_in_full, budget_in_words)
    filters = {helper.__name__: helper for helper in helpers} | {"verbatim": _verbatim, "prose": _prose}
    filters |= {"diff_rows": diffs.rows_of, "visible": visible}
    cast("dict[str, Any]", templates.filters).update(filters)
    cast("dict[str, Any]", templates.tests).update(troubled=_is_troubled)
    return templates


def _is_troubled(task: TaskReport) -> bool:
    return bool(task.warnings) or (bool(task.blockers) and task.status != "pending")


def _shown(value: object) -> object:
    return harmless(value) if type(value) is str else value


def _verbatim(text: str) -> Markup:
    """An HTML parser would turn a bare carriage return into a newline."""
    return Markup(
        _CONTROL.sub(lambda found: f"&#{ord(found[0])};", str(escape(text.replace("\0", "\ufffd"))))
    )


def _prose(text: str) -> Markup:
    return Markup(_QUOTED.sub(r"<code>\1</code>", str(escape(harmless(text)))))
