"""Drives the model with every recorded call of the real CLI, and compares the answers.

Exit codes, the JSON's keys and types, its booleans and fixed words, and each error's kind and first
words must agree. Screens are not compared: the model runs no shell command and has its own agents.
"""

import json
import re

import pytest

from segue.actors.backends.superset.errors import failure_of
from segue.actors.backends.superset.features import features_in_help
from segue.actors.protocol import sessions as s
from support.recordings import STORIES, story
from support.world import Rig, plan_of

CLOUD_DOWN = "the cloud alone being away"
NOT_MODELLED = {
    ("errors-auth", 7): "a rejected API key, with which local calls still work",
    **{("errors-cloud-down", line): CLOUD_DOWN for line in (3, 4, 5)},
    ("host-hung", 3): "`healthy: false` while the service is frozen",
    ("host-restart", 6): "a shell command that takes time",
    ("parallel-create", 8): "two workspaces for one branch, made at the same moment",
}
MAIN_WORKSPACE = "cd4a65e9-0d83-4e4b-bd90-37ae1a4eff4c"
FIXED_WORDS = (
    "online",
    "status",
    "kind",
    "type",
    "branch",
    "cols",
    "rows",
    "exitCode",
    "host",
    "wakeCommand",
)
COUNTED = ("sessions", "terminals", "agents", "deleted")
UUID = re.compile(r"[0-9a-f]{8}-[0-9a-f-]{27}")
ID = re.compile(rf"{UUID.pattern}|[0-9a-f]{{32}}")


def lose_terminals(rig):
    for terminal in rig.world.fleet.local.terminals.values():
        terminal.dispose("lost")


def remove_worktree(rig):
    rig.world.git().remove_worktree(rig.world.fleet.local.by_branch["doomed"].path)


STEPS_BEFORE = {
    ("errors-auth", 2): lambda rig: rig.world.fleet.context.log_out("superset"),
    ("host-restart", 21): lambda rig: rig.world.fleet.local.go_away("killed"),
    ("daemon-lost", 6): lose_terminals,
    ("workspace-delete", 13): remove_worktree,
    ("remote-host", 12): lambda rig: rig.clock.run(60_000),
}


def rig_for(name):
    agents = {
        "standin": {"command": ["standin"]},
        "claude-ask": {"like": "claude"},
        "codex-ask": {"like": "codex"},
    }
    inject = [("truncated-json", "terminals read")] if name == "large-read" else []
    rig = Rig(
        plan_of(agents=agents),
        *inject,
        generation="basic",
        zero_latency=True,
        asleep=("buildbox", "sparebox"),
        project_setup_ms=10_000 if name in ("setup-script", "setup-script-fails", "adoption") else None,
    )
    rig.world.fleet.find("buildbox").wake_command = None
    return rig


def value_in(output):
    for start in re.finditer(r"^[\[{]", output.stdout, re.M):
        try:
            return json.loads(output.stdout[start.start() :])
        except ValueError:
            continue
    return None


def differences(real, model, where="$"):
    key = where.rpartition(".")[2]
    if isinstance(real, dict) and isinstance(model, dict):
        yield from (f"{where}.{name} is on one side only" for name in sorted(real.keys() ^ model.keys()))
        for name in real.keys() & model.keys():
            yield from differences(real[name], model[name], f"{where}.{name}")
    elif isinstance(real, list) and isinstance(model, list):
        if (key in COUNTED and len(real) != len(model)) or (key == "$" and bool(real) != bool(model)):
            yield f"{where} has {len(model)} entries, not {len(real)}"
        for one, other in zip(in_order(real), in_order(model), strict=False):
            yield from differences(one, other, f"{where}[]")
    elif real is None or model is None:
        if not isinstance(real or model, str | None):
            yield f"{where} is {model!r}, not {real!r}"
    elif type(real) is not type(model) or ((isinstance(real, bool) or key in FIXED_WORDS) and real != model):
        yield f"{where} is {model!r}, not {real!r}"


def in_order(rows):
    """Hosts come in no particular order."""
    return sorted(rows, key=lambda row: row["name"] if isinstance(row, dict) and "online" in row else "")


def learn_ids(real, model, ids):
    if isinstance(real, dict) and isinstance(model, dict):
        for name in real.keys() & model.keys():
            learn_ids(real[name], model[name], ids)
    elif isinstance(real, list) and isinstance(model, list):
        for one, other in zip(real, model, strict=False):
            learn_ids(one, other, ids)
    elif isinstance(real, str) and isinstance(model, str) and UUID.fullmatch(real):
        ids.setdefault(real, model)


def error_in(output):
    words = ID.sub("ID", output.stderr.partition("Error: ")[2].partition("\n")[0]).split()
    kind = failure_of("superset", s.ListHosts(), output).kind
    # Logged out and expired are one state in the model, and a preset's label is its own.
    return kind, [] if kind == "auth" else words[1:4] if "effort" in words else words[:3]


def compare(call, model):
    real = call.output
    if real.exit != model.exit:
        return [f"exit {model.exit}, not {real.exit}: {model.stderr or real.stderr}"]
    if real.exit == 1:
        return [] if error_in(real) == error_in(model) else [f"{model.stderr!r}, not {real.stderr!r}"]
    if "--help" in call.argv:
        topic = tuple(word for word in call.argv[:2] if word != "--help")
        offered = [features_in_help(topic, output.stdout) for output in (real, model)]
        return [] if offered[0] == offered[1] and value_in(model) is None else [f"help offers {offered}"]
    if call.argv == ["--version"]:
        return list(differences(real.stdout, model.stdout, "type"))
    if "--json" not in call.argv:
        return []  # The model has no tables for people.
    return list(differences(value_in(real), value_in(model)))


def play(name):
    """What differed, by line."""
    calls, rig = story(name), rig_for(name)
    fleet, found = rig.world.fleet, {}
    ids = {"b" * 32: fleet.find("buildbox").id, "c" * 32: fleet.find("sparebox").id}
    ids[MAIN_WORKSPACE] = fleet.local.main.id
    for call in calls:
        rig.clock.run(max(0, call.at_ms - rig.clock.now_ms))
        STEPS_BEFORE.get((name, call.line), lambda _: None)(rig)
        if "--project" in call.argv:
            project = call.argv[call.argv.index("--project") + 1]
            if UUID.fullmatch(project) and not project.startswith("0000"):
                ids[project] = fleet.local.project.id
        model = rig.cli(*(ids.get(word, word) for word in call.argv))
        learn_ids(value_in(call.output), value_in(model), ids)
        if differing := compare(call, model):
            found[call.line] = differing
    return found


@pytest.mark.parametrize("name", STORIES)
def test_the_model_answers_like_the_real_cli(name):
    found = play(name)
    assert sorted(found) == [line for listed, line in NOT_MODELLED if listed == name], found


@pytest.mark.parametrize(
    "model",
    [
        {"sessions": [{"id": "x", "exited": True}]},
        {"sessions": [{"id": 1, "exited": False}]},
        {"sessions": [{"id": "x"}]},
        {"sessions": []},
        None,
    ],
)
def test_the_comparison_can_fail(model):
    assert list(differences({"sessions": [{"id": "y", "exited": False}]}, model))
