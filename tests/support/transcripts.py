"""Transcripts for the player's tests: written call by call, or exported from a simulated run."""

import json
from io import BytesIO

from segue.actors.engine.summary import summarize
from segue.actors.plan.parse import parse_plan
from segue.actors.trace.codec import Decoder, decode_header
from segue.simulator.player.export import export_transcript
from segue.simulator.player.transcript import encode_transcript
from segue.simulator.world.agents import frames

HOST = "a" * 32
WORKING = "* Reading the repository"


def plan_of(text):
    return parse_plan(text.encode(), "plan.toml")


def done(task):
    fields = f"task: {task}\nsummary: Added it.\nfiles: {task}.txt\nchecks: none\nhandoff: none"
    return f"SUPERSET_WORKER_DONE\n{fields}"


def blocked(task):
    return f"SUPERSET_WORKER_BLOCKED\ntask: {task}\nreason: Which colour?\nneeds: A choice"


def plain(*texts):
    return "\n".join((WORKING, *texts, "> "))


def framed(program, answer):
    return "\n".join(
        frames.conversation(program, [("answer", answer), frames.TURN_OVER[program]], frames.View())
    )


def asking(program, command):
    return "\n".join(frames.permission(program, [("answer", "I will run it.")], command, 0))


class Script:
    """A recording as a person would make it. Each task's workspace and terminal are named after it."""

    def __init__(self, *where):
        self.lines = []
        self.where = where or ("--local",)

    def call(self, at, words, reply=None, error=None, took=0.4):
        stdout = "" if error else reply if isinstance(reply, str) else json.dumps(reply, indent=2)
        stderr = f"Error: {error}\n" if error else ""
        line = {"at": at, "argv": words, "exit": 1 if error else 0, "stdout": stdout, "stderr": stderr}
        self.lines.append(line | {"took": took})
        return self

    def launch(self, at, task, agent="standin", error=None):
        row = {"id": f"w-{task}", "name": task, "branch": task, "projectId": "p1", "hostId": HOST}
        create = ["workspaces", "create", *self.where, "--project", "p1", "--name", task, "--branch", task]
        self.call(at, create, {"workspace": row, "terminals": [], "agents": []})
        words = ["agents", "create", *self.where, "--workspace", f"w-{task}", "--agent", agent]
        session = {"kind": "terminal", "sessionId": f"t-{task}"}
        return self.call(at + 1, [*words, "--prompt", f"Task: {task}\nObjective: add it."], session, error)

    def on(self, at, task, command, *flags, reply=None, error=None, took=0.4):
        words = [*command.split(), *self.where, "--workspace", f"w-{task}", "--terminal", f"t-{task}", *flags]
        return self.call(at, words, reply or {"terminalId": f"t-{task}"}, error, took)

    def read(self, at, task, text):
        return self.on(at, task, "terminals read", reply={"cols": 120, "text": text})

    def send(self, at, task, *flags):
        return self.on(at, task, "terminals send", *flags)

    def save(self, folder):
        return save(self.lines, folder)


def save(lines, folder):
    path = folder / "story.jsonl"
    path.write_text("".join(json.dumps(line) + "\n" for line in lines))
    return path


def lines_in(path):
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def steps_of(trace):
    lines = BytesIO(trace)
    return decode_header(lines.readline(), "the trace"), list(Decoder("the trace").steps(lines))


def exported(trace, folder):
    path = folder / "export.jsonl"
    path.write_bytes(encode_transcript(export_transcript(*steps_of(bytes(trace)))))
    return path


def events_in(played, kind):
    return [event for step in steps_of(played.trace)[1] for event in step.events if isinstance(event, kind)]


def summary_of(ledger):
    return summarize(ledger, None, live=True)


def statuses(played):
    return {task.id: task.status for task in summary_of(played.ledger).tasks}
