import json
import shutil
import subprocess

import pytest
from markdown_it import MarkdownIt

from segue.actors.errors import SegueError
from segue.cli.views.markdown import markdown_report
from support.page import Page
from support.played import asking, eventful, invoke, invoke_json, lied, plan_of, saved, script, unattended
from support.project import SEGUE

MARKUP = "<script>a(1)</script> <img src=x onerror=a(2)> [a](http://example.com) **b** `tick` | [/red]"
TOKEN = "ghp_" + "aB3" * 12


def section(report, task):
    return report.partition(f"### {task}: ")[2].partition("\n### ")[0]


def tokens_of(markdown):
    blocks = MarkdownIt("commonmark").enable("table").parse(markdown)
    return [*blocks, *(child for block in blocks for child in block.children or ())]


def test_a_false_claim_stands_apart_from_what_segue_saw(tmp_path):
    report = invoke("report", saved(tmp_path, lied())).stdout
    claimed, _, verified = section(report, "api").partition("**Verified by segue**")

    assert "Checks: all passed" in claimed
    assert "all passed" not in verified
    assert "`pytest tests/api` exited 1" in verified
    assert "an assertion failed" in verified
    assert "Waits for api, which has failed." in section(report, "e2e")
    assert "unchecked" in section(report, "docs")
    assert "| `docs` | completed | unchecked |" in report


def test_the_json_has_the_summary_and_an_order_that_respects_dependencies(tmp_path):
    trace = saved(tmp_path, eventful())

    report, summary = invoke_json("report", trace), invoke_json("replay", trace)

    for task, usual in zip(report["tasks"], summary["tasks"], strict=True):
        assert usual.items() <= task.items()
    order = [work["task"] for work in report["order"] if work["landed"]]
    assert all(
        order.index(parent) < order.index(task["id"]) for task in report["tasks"] for parent in task["after"]
    )
    assert [task["proof"]["checking"] for task in report["tasks"]] == ["passed"] * 3 + ["unchecked", "passed"]
    assert "codex approved" in section(markdown_report(trace), "api")


def test_open_questions_are_blockers(tmp_path):
    report = markdown_report(saved(tmp_path, asking()))

    assert "## Waiting for a person" in report
    assert "asks permission: deploy-site" in section(report, "one")


@pytest.mark.parametrize(
    "text", [MARKUP, "# Title", "1. first", "- item", "---", "a\n===\n```", "_x_ ![i](u) &lt;"]
)
def test_a_plans_words_stay_text(tmp_path, text):
    plan = plan_of({"id": "a|<b>`[c](d)", "objective": text, "checks": [f"echo {text}"]})

    tokens = tokens_of(markdown_report(saved(tmp_path, unattended(plan))))

    assert " ".join(text.split()) in [token.content for token in tokens if token.type == "text"]
    assert not {"html_block", "html_inline", "link_open", "image", "hr", "fence"} & {
        token.type for token in tokens
    }


@pytest.mark.slow
def test_a_real_workers_findings_reach_every_report_whole_and_its_markup_stays_text(project):
    line = f'````\n# {MARKUP}\r\n\ttab, 漢字,\x1b[31m red  \n{{"a":  1.50, "b": "\\u00e9"}}\n'
    findings = "\n" + line * (200_000 // len(line.encode()) + 1) + "no last newline"
    here = project.folder
    (here / "findings").write_bytes(f"{findings} {TOKEN}".encode())
    (here / "said").write_text(f"\x1b]0;title\x07{MARKUP}\n")
    project.script({"*": f'cp {here}/findings "$SEGUE_FINDINGS"; touch "<img src=x>|.txt"; cat {here}/said'})
    check = f"cat {here}/said; printf '</pre></script><!--\\033[2J'; exit 1 # {TOKEN}"
    result = project.run("audit", {"id": "fails", "checks": [check], "attempts": 1}, exit=1)
    file = here / "report.html"

    markdown = subprocess.run(
        (*SEGUE, "report"), cwd=project.root, env=project.env, capture_output=True
    ).stdout.decode()
    as_json = project.json("report", "--html", file)
    page = Page(file.read_bytes().decode())

    assert markdown.count(findings) == 2
    assert "\x1b" not in markdown.replace(findings, "")
    assert as_json["tasks"][0]["found"]["text"].startswith(findings)
    assert findings in page.text
    assert MARKUP in page.text.replace(findings, "")
    assert "<img src=x>|.txt" in page.text
    assert (page.tags["script"], page.tags["img"]) == (2, 0)
    assert "aB3" not in markdown + json.dumps(as_json) + page.source
    kinds = [token.type for token in tokens_of(markdown)]
    assert not {"html_block", "html_inline", "link_open"} & set(kinds)
    assert kinds.count("fence") == 3
    for words in (("replay", "--check"), ("replay",), ("log",), ("why", "fails", "--run")):
        assert "\x1b" not in invoke(*words, result["trace"]).stdout

    copy = shutil.copy(result["trace"], here / "copy.jsonl")
    shutil.rmtree(project.traces()[0].parent / "store")
    found = invoke_json("report", copy)["tasks"][0]["found"]
    assert not found["whole"]
    assert "The stored file is not beside this trace." in markdown_report(copy)


def test_the_page_is_written_for_its_owner_alone_even_over_an_old_file(tmp_path):
    file = tmp_path / "report.html"
    file.write_text("old" * 100_000)
    file.chmod(0o644)

    assert invoke("report", saved(tmp_path, lied()), "--html", file).stdout == ""

    assert file.stat().st_mode & 0o777 == 0o600
    assert file.read_text().endswith("</html>")


@pytest.mark.parametrize(
    ("name", "problem"),
    [("copy.jsonl", "is a trace"), ("no/such.html", "cannot write"), (".", "cannot write")],
)
def test_a_bad_place_for_the_page_is_refused(tmp_path, name, problem):
    trace = saved(tmp_path, lied())

    with pytest.raises(SegueError, match=problem):
        invoke("report", trace, "--html", tmp_path / name)

    assert trace.read_bytes() == lied()


@pytest.fixture
def superset(tmp_path, monkeypatch):
    """Gives the pages that were published."""
    schema = json.dumps({"commands": [{"path": ["pages"]}]})
    answers = f"""case $1 in
        schema) echo '{schema}' ;;
        pages) for word; do [ -f "$word" ] && /bin/cp "$word" {tmp_path}/published.html; done
               echo '{{"url": "https://pages.example/p1"}}' ;;
    esac"""
    script(tmp_path / "superset", answers)
    monkeypatch.setenv("PATH", str(tmp_path))
    return lambda: list(tmp_path.glob("published.html"))


def test_publishing_with_a_yes_says_what_it_means_and_gives_the_address(tmp_path, superset):
    result = invoke("report", saved(tmp_path, lied()), "--publish", "--yes")

    assert result.stdout == "https://pages.example/p1\n"
    assert "lasting, and visible to everyone in your Superset organization" in result.stderr
    assert "an assertion failed" in superset()[0].read_text()


def test_nothing_is_published_without_a_yes(tmp_path, superset, monkeypatch):
    trace = saved(tmp_path, lied())

    with pytest.raises(SegueError, match=r"(?s)lasting.*--yes"):
        invoke("report", trace, "--publish")
    monkeypatch.setattr("segue.cli.commands.report.consent", lambda *_: False)

    assert "Nothing was published." in invoke("report", trace, "--publish").stderr
    assert not superset()


def test_publishing_needs_the_cli(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(SegueError, match="not on PATH"):
        invoke("report", saved(tmp_path, lied()), "--publish", "--yes")
