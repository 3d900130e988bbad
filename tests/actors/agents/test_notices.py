"""Usage limits in any words and place, notices that segue does not know, and suggestions."""

import json

import pytest

from segue.actors.agents.terminal.observation import observe
from segue.actors.protocol.sessions import Screen
from support.screens import fixture

RULE = "─" * 120
BOX = f"\n\n{RULE}\n❯\n{RULE}\n  ⏸ manual mode on · ? for shortcuts"
LIMITS = [
    "You're out of extra usage · resets Jan 2, 2pm (Asia/Jerusalem)",
    "You've hit your session limit · resets 10:20pm (America/Edmonton)",
    "You've reached your Opus weekly limit. Try again in 2 days.",
    "5-hour limit reached ∙ resets 3am",
    "Spending cap reached, resets 9pm",
    "You have exhausted your daily quota on this model.",
    "Your workspace is out of credits. Add more to continue.",
]
PLACES = {
    "under the message": lambda words: (Screen(f"❯ Do it.\n  ⎿  {words}{BOX}"), "claude"),
    "under a tool": lambda words: (Screen(f"● Bash(ls)\n  ⎿  a.txt\n  ⎿  {words}{BOX}"), "claude"),
    "as an answer": lambda words: (Screen(f"❯ Do it.\n\n● {words}\n\n✻ Worked for 1s{BOX}"), "claude"),
    "in a menu": lambda words: (Screen(f"{RULE}\n {words}\n\n ❯ 1. Wait\n   2. Buy more\n"), "claude"),
    "at a prompt": lambda words: (Screen(f"Thinking\n{words}\n> "), None),
    "before a question": lambda words: (Screen(f"{words}\nSwitch to another model? [y/n]"), None),
    "while it reads": lambda words: (Screen(words, exited=False, reading=True), None),
    "before it exits": lambda words: (Screen(f"{words}\nSee the log.", exited=True), "claude"),
    "above a shell": lambda words: (Screen(f"{words}\ndev@box:~/shop$"), None),
}


def seen(screen, program=None, **more):
    return observe(screen, "a", program, **more)


@pytest.mark.parametrize("place", PLACES)
def test_a_limit_in_any_words(place):
    for words in LIMITS:
        reading = seen(*PLACES[place](words)).reading
        assert (reading.state, words in reading.notice) == ("limit", True), words


def test_a_menu_that_offers_to_wait_takes_its_time_from_the_notice_above():
    menu = (
        f"{RULE}\n What do you want to do?\n\n ❯ 1. Stop and wait for limit to reset\n   2. Upgrade your plan"
    )
    reading = seen(Screen(f"❯ Do it.\n  ⎿  {LIMITS[1]}\n\n{menu}"), "claude").reading
    assert (reading.state, "10:20pm" in reading.notice) == ("limit", True)


def test_a_hook_knows_a_limit_whatever_its_words():
    event = {"hook_event_name": "StopFailure", "error": "rate_limit", "last_assistant_message": "Nap time."}
    assert (
        seen(Screen(f"❯ Do it.\n  ⎿  Nap time.{BOX}", hooks=json.dumps(event)), "claude").reading.state
        == "limit"
    )


@pytest.mark.parametrize("place", ["as an answer", "at a prompt", "before it exits"])
def test_work_on_limits_is_no_limit(place):
    for words in (
        "I added a test for when you have hit your rate limit.",
        "Added a rate limiter and a quota table.",
    ):
        assert seen(*PLACES[place](words)).reading.state != "limit", words


def test_a_limit_before_the_last_message_is_over():
    typed = "> Coordinator: '[turn 2] Go on. Then end your reply with a new report, with turn: 2 '"
    assert seen(Screen(f"{LIMITS[0]}\n{typed}\nKilled", exited=True)).reading.state == "exited"


@pytest.mark.parametrize(
    ("last_words", "is_notice"),
    [
        ("This seat is paused until its owner signs.", True),
        ("I give up on this task for now.", False),
        ("ValueError: the plan has no such key", False),
        ("agent.sh: line 3: claude: command not found", False),
        ("bye", False),
    ],
)
def test_only_a_sentence_that_a_service_might_write_is_a_notice(last_words, is_notice):
    assert seen(Screen(f"{last_words}\ndev@box:~/shop$")).last_notice == last_words * is_notice


def test_the_footer_tells_a_suggestion_from_a_draft_where_it_can():
    def draft(name, may_suggest=True):
        return seen(
            Screen(fixture(f"claude/{name}-120")["text"]), "claude", may_suggest=may_suggest
        ).reading.draft

    assert [draft("suggestion"), draft("draft"), draft("suggestion-bypass")] == ["", "wait", "commit this"]
    assert draft("suggestion", may_suggest=False) == "commit this"
