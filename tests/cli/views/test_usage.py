import pytest

from segue.actors.engine.usage_summary import UsageSummary
from segue.cli.progress.board import Heading, draw
from segue.cli.views.history.tracks import History
from segue.cli.views.markdown import markdown_report
from segue.cli.views.page.render import html_report
from segue.cli.views.status.table import status_text
from segue.cli.views.status.usage import usage_in_brief, usage_in_full
from segue.cli.views.watch import panels
from support.stories import Story


@pytest.mark.parametrize(
    ("usage", "brief", "full"),
    [
        (UsageSummary(), "", ""),
        (UsageSummary(999_000, 600), "1M", "999,600 tokens (999,000 input, 600 output), cost unknown"),
        (UsageSummary(cost_usd=0.00042), "$0.00042", "tokens unknown, $0.00042"),
        (
            UsageSummary(48_200, cost_usd=1234.5, estimated=True, partial=True),
            "48.2k ~$1,234.50+",
            "48,200 tokens (48,200 input), an estimated $1,234.50, and more that is unknown",
        ),
    ],
)
def test_what_is_unknown_or_estimated_says_so(usage, brief, full):
    assert (usage_in_brief(usage), usage_in_full(usage)) == (brief, full)


def views_of(story, folder):
    trace, summary = folder / "trace.jsonl", story.summary
    trace.write_bytes(story.driver.disk)
    history = History.of(trace)
    watched = panels.checks(panels.View(history, history.last.seq), "a", 0, panels.Text())
    return (
        status_text(summary, 100),
        markdown_report(trace),
        html_report(trace).partition("<body")[2],
        "\n".join(line.plain for line in watched),
    ), "\n".join(
        line.plain for line in draw(Heading("r", "running", 0, [], []), summary.tasks, 100, 20, 0).lines
    )


def test_every_view_shows_usage_when_there_is_any(tmp_path):
    story = Story("a", budget={"usd": 100}).run()

    views, live_table = views_of(story, tmp_path)

    assert all(f"{story.summary.usage.tokens:,} tokens" in view for view in views)
    assert usage_in_brief(story["a"].usage) in live_table


def test_none_shows_it_otherwise(tmp_path):
    story = Story("a").run()

    views, live_table = views_of(story, tmp_path)

    assert story.summary.usage == story["a"].usage == UsageSummary(None, None, None, None)
    assert not any("usage:" in view.lower() or "USAGE" in view for view in (*views, live_table))
