"""The records have the shapes that the real programs write. tests/live/test_usage.py runs those."""

import hashlib
import json
import re
import socket
import sqlite3
import subprocess
import sys
import time
from contextlib import closing

import pytest

from segue.actors.metering.meters import Meters
from segue.actors.protocol.usage import Metering, Usage

PROMPT = "[segue run-a-1] Work for task a"


class Machine:
    def __init__(self, home):
        self.home, self.workspace = home, str(home / "work [1]")
        self.meters = Meters(str(home / "launches"), int(time.time() * 1000))

    def append(self, name, *entries):
        path = self.home / name
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a") as file:
            file.writelines(each if isinstance(each, str) else json.dumps(each) + "\n" for each in entries)

    def read(self, program, token="run-a-1", is_alone=False):
        env = dict.fromkeys(("CLAUDE_CONFIG_DIR", "CODEX_HOME", "GEMINI_CLI_HOME", "XDG_DATA_HOME"), "")
        metering = Metering(program, token, None, self.workspace, is_alone, env | {"HOME": str(self.home)})
        return {reading.meter: reading for reading in self.meters.read(metering)}

    def transcript(self, name, *entries):
        self.append(f".claude/projects/{re.sub(r'[^a-zA-Z0-9]', '-', self.workspace)}/{name}.jsonl", *entries)

    def rollout(self, id, prompt, *entries, cwd=None):
        meta = {"type": "session_meta", "payload": {"id": id, "cwd": cwd or self.workspace}}
        said = {"type": "response_item", "payload": {"role": "user", "content": [{"text": prompt}]}}
        context = {"type": "turn_context", "payload": {"model": "gpt-5"}}
        name = f".codex/sessions/{time.strftime('%Y/%m/%d')}/rollout-{id}.jsonl"
        self.append(name, meta, context, said, *entries)


@pytest.fixture
def machine(tmp_path, monkeypatch):
    monkeypatch.setattr(socket.socket, "connect", lambda *_: pytest.fail("It touched the network."))
    return Machine(tmp_path.resolve())


def counts(reading):
    return reading.total.input_tokens, reading.total.output_tokens, reading.total.cached_tokens


CLAUDE_USAGE = {
    "input_tokens": 800,
    "cache_creation_input_tokens": 200,
    "cache_read_input_tokens": 300,
    "output_tokens": 50,
}


def claude_says(id, usage=CLAUDE_USAGE):
    message = {"id": id, "model": "claude-sonnet-4-5", "usage": usage, "stop_reason": "end_turn"}
    return {"type": "assistant", "sessionId": "s", "message": message}


def claude_hears(text):
    return {"type": "user", "sessionId": "s", "message": {"content": text}}


def status(cost, usage=CLAUDE_USAGE):
    return {"session_id": "s", "cost": {"total_cost_usd": cost}, "context_window": {"current_usage": usage}}


def test_claude_counts_each_reply_once_with_its_subagents_and_estimates_without_its_own_price(machine):
    error = claude_says("e", {"input_tokens": 0})
    machine.transcript("s", claude_hears(PROMPT), claude_says("1"), claude_says("1"), error)
    machine.transcript("s/subagents/agent-x", claude_hears("Search."), claude_says("2"))

    [reading] = machine.read("claude").values()

    cost = 2 * (800 * 3 + 200 * 3.75 + 300 * 0.3 + 50 * 15) / 1e6
    assert reading.total == Usage(2000, 100, 600, pytest.approx(cost), estimated=True)


@pytest.mark.parametrize(
    ("saved", "second"), [([{"type": "cost-state", "totalCostUSD": 1}], 1.25), ([], 0.25)]
)
def test_claudes_own_price_is_counted_once_across_a_resume(machine, saved, second):
    """A process that is killed saves no cost, so the next one starts from nothing."""
    again = claude_hears("[segue run-a-2] Task a goes on")
    machine.transcript("s", claude_hears(PROMPT), claude_says("1"), *saved, again, claude_says("2"))
    machine.append("launches/run-a-1/price", status(1))
    machine.append("launches/run-a-2/price", status(second))

    reading = machine.read("claude", "run-a-2")["s"]

    assert (reading.total, reading.is_behind) == (Usage(2000, 100, 600, 1.25), False)


def test_a_price_that_lacks_the_last_reply_is_behind_and_never_zero(machine):
    machine.transcript("s", claude_hears(PROMPT), claude_says("1"))
    machine.append("launches/run-a-1/price", status(0, None))

    reading = machine.read("claude")["s"]

    assert (reading.total.cost_usd, reading.is_behind) == (None, True)


CODEX_USAGE = {"input_tokens": 1300, "cached_input_tokens": 300, "output_tokens": 50}


def token_count(so_far):
    info = {"total_token_usage": {"total_tokens": so_far}, "last_token_usage": CODEX_USAGE}
    return {"type": "event_msg", "payload": {"type": "token_count", "info": info}}


def test_codex_counts_a_reply_once_in_either_spelling(machine):
    item = {"type": "token_usage_record", "payload": {"response_id": "r", "usage": CODEX_USAGE}}
    ended = {"type": "event_msg", "payload": {"type": "task_complete"}}
    machine.rollout("new", PROMPT, item, token_count(1350), ended)
    machine.rollout("old", PROMPT, token_count(1350), token_count(1350), token_count(2700))

    found = machine.read("codex")

    assert (counts(found["new"]), found["new"].is_behind) == ((1000, 50, 300), False)
    assert (counts(found["old"]), found["old"].is_behind) == ((2000, 100, 600), True)
    assert found["old"].total.estimated


def test_the_sessions_of_other_jobs_and_of_people_are_left_out(machine):
    machine.rollout("mine", PROMPT, token_count(1))
    machine.rollout("neighbour", "[segue run-a-1-1] Work for task a-1", token_count(1))
    machine.rollout("elsewhere", PROMPT, token_count(1), cwd="/home/dev")
    machine.rollout("unnamed", f"What does {PROMPT} mean?", token_count(1))

    assert set(machine.read("codex")) == {"mine"}
    assert set(machine.read("codex", is_alone=True)) == {"mine", "unnamed"}


def test_gemini_counts_thoughts_as_output(machine):
    place = hashlib.sha256(machine.workspace.encode()).hexdigest()
    tokens = {"input": 1300, "output": 30, "cached": 300, "thoughts": 20}
    reply = {"id": "1", "type": "gemini", "tokens": tokens, "model": "no-such-model"}
    opening = {"sessionId": "s", "projectHash": place}, {"type": "user", "content": [{"text": PROMPT}]}
    machine.append(".gemini/tmp/work/chats/session-1.jsonl", *opening, reply, reply)

    assert machine.read("gemini")["s"].total == Usage(1000, 50, 300, None, unpriced=True)


@pytest.mark.parametrize(("cost", "estimated"), [(0.5, False), (0, True)])
def test_opencode_has_its_own_price_unless_that_is_zero(machine, cost, estimated):
    tokens = {"input": 800, "output": 30, "reasoning": 20, "cache": {"write": 200, "read": 300}}
    reply = json.dumps({"role": "assistant", "cost": cost, "tokens": tokens, "modelID": "claude-sonnet-4-5"})
    now_ms = int(time.time() * 1000)
    machine.append(".local/share/opencode/opencode.db")
    assert machine.read("opencode") == {}
    with closing(sqlite3.connect(machine.home / ".local/share/opencode/opencode.db")) as database, database:
        database.execute("CREATE TABLE session (id, parent_id, directory)")
        for table in ("message", "part"):
            database.execute(f"CREATE TABLE {table} (id, session_id, time_updated, data)")
        for id, parent in (("s", None), ("child", "s")):
            database.execute("INSERT INTO session VALUES (?, ?, ?)", (id, parent, machine.workspace))
            database.execute("INSERT INTO message VALUES (?, ?, ?, ?)", (f"m-{id}", id, now_ms, reply))
        database.execute("INSERT INTO part VALUES ('p', 's', ?, ?)", (now_ms, json.dumps({"text": PROMPT})))

    reading = machine.read("opencode")["s"]

    assert (counts(reading), reading.total.estimated) == ((2000, 100, 600), estimated)
    assert reading.total.cost_usd > 0
    assert machine.read("opencode")["s"] == reading


def test_a_programs_own_lines_are_added_up_as_they_come_and_garbage_is_passed_over(machine):
    file = "launches/run-a-1/usage"
    garbage = (
        "junk\n",
        "[1]\n",
        "{" * 5000 + "\n",
        {"input_tokens": -5, "output_tokens": "9", "cost_usd": True},
    )
    assert machine.read(None) == {}

    machine.append(file, '\ufeff{"input_tokens": 7}\r\n', *garbage, '{"cost_usd": NaN}\n', '{"input_tok')
    assert machine.read(None)["run-a-1"].total == Usage(7, unpriced=True)

    machine.append(file, 'ens": 3, "cost_usd": 0.25}')
    assert machine.read(None)["run-a-1"].total == Usage(10, cost_usd=0.25, unpriced=True)


def test_the_price_list_is_loaded_only_for_a_reply_without_a_price(machine):
    machine.append(
        "launches/t/usage", {"input_tokens": 7, "output_tokens": 1, "cost_usd": 1, "model": "gpt-5"}
    )
    program = (
        "import sys; from segue.actors.metering.meters import Meters, Metering;"
        "assert Meters(sys.argv[1], 0).read(Metering(None, 't', None, '', True, {}));"
        "assert 'genai_prices' not in sys.modules"
    )

    subprocess.run((sys.executable, "-c", program, machine.home / "launches"), check=True)
