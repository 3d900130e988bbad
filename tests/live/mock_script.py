"""What the mock model does next, as a pure function of the conversation so far.

The mock keeps no state, so parallel agents cannot mix. The prompt's first line names the task, and
lines of its objective steer the model:

    RUN: command    run it, in the first turn, in the order written
    ASK: command    the same, but Codex asks to leave its sandbox, which opens a permission dialog
                    (with approvals bypassed, Codex refuses such a call instead)
    THEN: command   run it after every follow-up, unless the follow-up ends in THENs of its own
                    (Codex asks first if the objective has an ASK)
    SAY: malformed  end the first turn with a misspelt marker; also `blocked`, or `nothing` for no report

After its commands, a turn ends with a report, whatever became of them: a worker's word is not evidence.
"""

import re
from dataclasses import dataclass

PROMPT = re.compile(r"^\s*\[segue \S+\] \w+ for task (\S+)", re.MULTILINE)
FOLLOW_UP = re.compile(r"^\s*Coordinator: '(?:\[turn (\d+)\])?([^'\n]*)'", re.MULTILINE)
DIRECTIVE = re.compile(r"^[ \t]*(RUN|ASK|THEN|SAY): *(.*\S)", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    command: str = ""
    escalated: bool = False


def next_move(history: list[str | Call]) -> str | Call:
    """The next tool call or the turn's last words, given the user's texts and the model's earlier calls."""
    task, directives, turn, calls, calls_made = None, [], 1, [], 0
    for entry in history:
        if isinstance(entry, Call):
            calls_made += 1
        elif prompt := PROMPT.search(entry):
            task, directives, turn, calls_made = prompt[1], DIRECTIVE.findall(entry), 1, 0
            calls = [Call(text, word == "ASK") for word, text in directives if word in ("RUN", "ASK")]
        elif follow_up := FOLLOW_UP.search(entry):
            turn, calls_made = int(follow_up[1] or turn + 1), 0
            commands = follow_up[2].split("THEN:")[1:] or [
                text for word, text in directives if word == "THEN"
            ]
            calls = [Call(command.strip(), "ASK" in dict(directives)) for command in commands]
    if task is None:
        return "I was given no task."
    if calls_made < len(calls):
        return calls[calls_made]
    return _report(task, turn, dict(directives).get("SAY") if turn == 1 else None)


def _report(task: str, turn: int, manner: str | None) -> str:
    if manner == "nothing":
        return "I have stopped for now."
    if manner == "blocked":
        marker = "SUPERSET_WORKER_BLOCKED"
        fields = ["reason: The objective allows two readings.", "needs: Which reading is meant?"]
    else:
        marker = "SUPERSET_WORKER_DOEN" if manner == "malformed" else "SUPERSET_WORKER_DONE"
        fields = [f"summary: Ran the commands of {task}.", "files: none", "checks: not run", "handoff: none"]
    return "\n".join(["Here is my report.", "", marker, f"task: {task}", f"turn: {turn}", *fields])
