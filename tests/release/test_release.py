"""What release 0.1.0 wrote still opens, and what it offered is still there. `record.py` made the fixtures."""

import json
import lzma
import re
import secrets
import shutil
import tarfile
from contextlib import closing
from pathlib import Path
from zlib import crc32

import msgspec
import pytest

from segue.actors import read_trace
from support.dormant import segue
from support.endings import turns_taken
from support.interface import command_lines, public_names
from support.project import Project, tasks_of

FIXTURES = Path(__file__).with_name("fixtures")
TRACES = sorted(path.name.removesuffix(".trace.xz") for path in FIXTURES.glob("*.trace.xz"))
RECORDED_IN = b"/tmp/segue-release-0123456789abc"


def without_new_fields(now, before):
    if isinstance(now, dict) and isinstance(before, dict):
        return {key: without_new_fields(value, before[key]) for key, value in now.items() if key in before}
    if isinstance(now, list) and isinstance(before, list) and len(now) == len(before):
        return list(map(without_new_fields, now, before))
    return now


@pytest.mark.parametrize("name", TRACES)
def test_a_trace_gives_the_summaries_that_the_release_printed(name, tmp_path):
    trace = tmp_path.resolve() / "trace.jsonl"
    trace.write_bytes(lzma.decompress((FIXTURES / f"{name}.trace.xz").read_bytes()))
    printed = (FIXTURES / f"{name}.summaries.jsonl").read_text().replace("FOLDER", str(trace.parent))

    for step, before in (json.loads(line).values() for line in printed.splitlines()):
        assert without_new_fields(segue("replay", trace, "--until", step, "--json").json, before) == before

    now = json.loads(msgspec.json.encode(read_trace(trace)))
    assert without_new_fields(now, before) == before
    assert before["run"] in segue("replay", trace).stdout


def moved(data, folder):
    """A file's bytes with the folder's new path, and so with new checksums if it is a trace."""
    data = data.replace(RECORDED_IN, bytes(folder))
    return re.sub(
        rb'(?m)^\{"crc":"\w{8}",(.*\n)', lambda line: b'{"crc":"%08x",%b' % (crc32(line[1]), line[1]), data
    )


@pytest.fixture
def killed():
    """As after a reboot, with no agent left. A trace counts characters, so the path keeps its length."""
    if shutil.which("tmux") is None:
        pytest.skip("needs tmux")
    folder = Path(f"{Path('/tmp').resolve()}/segue-{secrets.token_hex(16)}"[: len(RECORDED_IN)])
    folder.mkdir(mode=0o700)
    with closing(Project(folder)) as project, tarfile.open(FIXTURES / "killed.tar.xz") as archive:
        shutil.rmtree(project.root)
        for member in archive:
            if member.isdir():
                (folder / member.name).mkdir(exist_ok=True)
            else:
                (folder / member.name).write_bytes(moved(archive.extractfile(member).read(), folder))
                (folder / member.name).chmod(member.mode)
        yield project
    shutil.rmtree(folder)


def test_a_run_that_the_release_began_and_that_was_killed_finishes(killed):
    before = killed.json("status", exit=None)
    assert before["state"] == "stopped"
    assert [task["status"] for task in before["tasks"]] == ["completed", "running", "running", "pending"]
    (killed.folder / "go").touch()

    result = killed.json("resume", "--no-wait")

    assert result["state"] == "completed"
    assert [(task["status"], task["attempts"]) for task in result["tasks"]] == [("completed", 1)] * 4
    assert tasks_of(result)["done"]["commit"] == tasks_of(before)["done"]["commit"]
    branch = result["integration"]["branch"]
    assert killed.files_at(branch) == {"README.md", "half.txt", *(f"{id}.txt" for id in tasks_of(result))}
    assert killed.git("show", f"{branch}:half.txt") == "kept-0"  # Written before the kill.
    again = ["work:working"] * 2  # Only the agent that was lost in mid-turn.
    assert turns_taken(killed) == ["review:waiting", "work:checking", "work:done", "work:waiting", *again]


def test_every_public_name_takes_the_same_arguments():
    today = public_names()

    for name, parameters in json.loads((FIXTURES / "names.json").read_text()).items():
        assert today[name][: len(parameters)] == parameters, name
        assert "required" not in [default for _, _, default in today[name][len(parameters) :]], name


def test_every_command_takes_the_same_arguments_and_flags():
    today = command_lines()

    for name, before in json.loads((FIXTURES / "commands.json").read_text()).items():
        assert today[name]["arguments"] == before["arguments"], name
        assert today[name]["flags"].items() >= before["flags"].items(), name
