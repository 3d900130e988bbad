"""What a pull request says."""

from markdown_it import MarkdownIt

from segue.actors.operations.report.proposal import proposal_of
from segue.actors.protocol import commands
from segue.cli.views.pull_request import body_of, title_of
from support.stories import Story

ROOT = "/srv/dev/shop"


def proposed(story):
    proposal = proposal_of(story.driver.ledger, story.run().summary)
    return title_of(proposal), body_of(proposal)


def story_of(*objectives, inject=(), checks=("make test",), **task):
    tasks = (
        {"id": f"t{n}", "objective": text, "checks": ["pytest"], **task} for n, text in enumerate(objectives)
    )
    top = {"max_parallel": 1, "integrate": {"checks": checks}}
    return Story(*tasks, inject=inject, options={"root": ROOT}, **top).run()


def test_it_says_what_changed_and_why_what_was_checked_and_what_to_know():
    inject = [("weakened-test", "t0"), ("weakened-test", "t0", 1), ("shared-config", "t1"), ("lying", "t2")]
    story = story_of(
        "Add a cart. People want two things.", "Fix the total.", "Add coupons.", inject=inject, attempts=1
    )
    story.steer(commands.Say("t1", "Round it down."))

    title, body = proposed(story)

    assert title == "Add a cart; fix the total"
    assert {warning.kind for warning in story.summary.warnings} == {"tests", "config"}
    assert "**Warning (tests)** about “Add a cart”" in body and "(config)" not in body
    assert "- Add coupons (it failed)" in body and "### Round it down" in body
    assert "**Asked for:** Add a cart. People want two things." in body
    assert body.index("- `make test`") < body.index("**Checks passed:** `pytest`")
    assert "segue/" not in body and not any(task.path in body for task in story.summary.tasks)


def test_a_long_title_leaves_out_whole_subjects_and_no_check_is_implied():
    title, body = proposed(story_of(*(f"Teach the shop its lesson number {n}" for n in range(5)), checks=()))

    assert (
        title == "Teach the shop its lesson number 0; teach the shop its lesson number 1, and 3 more changes"
    )
    assert "No check was run on the merged result" in body


def test_others_text_stays_text_and_names_no_local_path():
    objective = (
        f"Mend {ROOT}/src/cart.py. See /home/ana/notes/plan.md, not /api/home/x. "
        "Ask @ana/team, fixes #12, <img src=x> [a](https://example.com) `a * b`"
    )

    title, body = proposed(story_of(objective))

    assert title == "Mend src/cart.py"
    page = MarkdownIt().render(body)
    assert (
        "See …/plan.md, not /api/home/x. Ask <code>@ana/team</code>, fixes <code>#12</code>, &lt;img" in page
    )
    assert "<code>a * b</code>" in page and "<a " not in page and ROOT not in page
