"""What the mock model does next, as a pure function of the conversation so far.

The mock keeps no state, so parallel agents cannot mix. The prompt's first line names the task, and
lines of its objective steer the model:

    RUN: command    run it, in the first turn, in the order written
    ASK: command    the same, but Codex asks to leave its sandbox, which opens a permission dialog
                    (with approvals bypassed, Codex refuses such a call instead)
    THEN: command   run it after every follow-up, unless the follow-up ends in THENs of its own
                    (Codex asks first if the objective has an ASK)
    SAY: malformed  end the first turn with a misspelt marker; also `blocked`, or `nothing` for no report,
                    `waiting` to say that it waits for a command, or `full` for a context that stays full
    SAY: late       give no reply while the file mock-hold is in HOME
    START: command  as RUN, but in the background
    HELPER: command have a subagent in the background run it (Claude Code and Codex)

After its commands, a turn ends with a report, whatever became of them: a worker's word is not evidence.
"""

import re
from dataclasses import dataclass

PROMPT = re.compile(r"^\s*\[segue (\S+)\] \w+ for task (\S+)", re.MULTILINE)
FOLLOW_UP = re.compile(r"^\s*Coordinator: '(?:\[turn (\d+)\])?([^'\n]*)'", re.MULTILINE)
DIRECTIVE = re.compile(r"^[ \t]*(RUN|ASK|THEN|SAY|START|HELPER): *(.*\S)", re.MULTILINE)
FOR_HELPER = "You are a helper. Run this: "
WOKEN = "<task-notification>"
"""Claude Code tells its model so that background work has ended."""


@dataclass(frozen=True)
class Call:
    command: str = ""
    escalated: bool = False
    place: str = "RUN"
    """Or START, or HELPER."""


class ContextFull(Exception):
    pass


def next_move(history: list[str | Call]) -> str | Call:
    """The next tool call or the turn's last words, given the user's texts and the model's earlier calls."""
    task, directives, turn, calls, calls_made, manner = None, [], 1, [], 0, None
    for at, entry in enumerate(history):
        if isinstance(entry, Call):
            calls_made += 1
        elif prompt := PROMPT.search(entry):
            task, directives, turn, calls_made = prompt[2], DIRECTIVE.findall(entry), 1, 0
            asks, manner = "ASK" in dict(directives), dict(directives).get("SAY")
            if manner == "full" and not prompt[1].endswith("-1"):
                later = [text for word, text in directives if word == "THEN"]
                directives, manner = [("ASK" if asks else "RUN", text) for text in later], None
            calls = [
                Call(text, word == "ASK" or (asks and word != "RUN"), "RUN" if word == "ASK" else word)
                for word, text in directives
                if word not in ("THEN", "SAY")
            ]
        elif FOR_HELPER in entry:
            command = entry.partition(FOR_HELPER)[2].partition("\n")[0]
            ran = any(isinstance(later, Call) for later in history[at:])
            return "It has run." if ran else Call(command.removeprefix("ASK: "), command.startswith("ASK: "))
        elif WOKEN in entry:
            manner = None
        elif follow_up := FOLLOW_UP.search(entry):
            turn, calls_made = int(follow_up[1] or turn + 1), 0
            commands = follow_up[2].split("THEN:")[1:] or [
                text for word, text in directives if word == "THEN"
            ]
            calls = [Call(command.strip(), "ASK" in dict(directives)) for command in commands]
    if task is None:
        return "I was given no task."
    if manner == "full" and (turn > 1 or calls_made >= len(calls)):
        raise ContextFull
    if calls_made < len(calls):
        return calls[calls_made]
    return _report(task, turn, manner if turn == 1 else None)


def _report(task: str, turn: int, manner: str | None) -> str:
    if manner == "nothing":
        return "I have stopped for now."
    if manner == "waiting":
        return "It is still running in the background. I will report when it ends."
    if manner == "blocked":
        marker = "SUPERSET_WORKER_BLOCKED"
        fields = ["reason: The objective allows two readings.", "needs: Which reading is meant?"]
    else:
        marker = "SUPERSET_WORKER_DOEN" if manner == "malformed" else "SUPERSET_WORKER_DONE"
        fields = [f"summary: Ran the commands of {task}.", "files: none", "checks: not run", "handoff: none"]
    return "\n".join(["Here is my report.", "", marker, f"task: {task}", f"turn: {turn}", *fields])
