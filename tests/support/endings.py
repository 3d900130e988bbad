"""What must be true at the end of every run on real processes."""

from pathlib import Path

from segue.actors.engine.replay import first_divergence
from segue.actors.store.trace_file import TraceReader
from support.project import tasks_of


def assert_replays(result):
    reader = TraceReader(Path(result["trace"]))
    assert first_divergence(reader.header, reader.steps()) is None


def assert_completed(result, attempts=None):
    """Every task is completed, at its first attempt unless `attempts` names it, and the trace replays."""
    outcomes = {
        id: (task["status"], task["attempts"], task["reason"]) for id, task in tasks_of(result).items()
    }
    assert outcomes == {id: ("completed", (attempts or {}).get(id, 1), None) for id in outcomes}
    assert result["state"] == "completed"
    assert_replays(result)


def turns_taken(project, event=None):
    """Each turn of the scripted agent as ROLE:TASK, sorted."""
    return sorted(f"{entry['role']}:{entry['task']}" for entry in project.agent_log(event))


def wait_for(path):
    """A shell command that ends when the file exists."""
    return f"until [ -e '{path}' ]; do sleep 0.05; done"
