import hashlib
import random
from types import SimpleNamespace

import pytest

from segue.actors.protocol import repository as port
from support.git import Project, git, refusal, write
from support.git_terminal import terminal_host


@pytest.mark.parametrize("way", ["directly", "bash", "superset"])
def test_long_findings_travel_byte_for_byte(tmp_path, processes, way):
    findings = "Finding: é\r\n".encode() + random.Random(0).randbytes(200_000) + b"\n\n"
    project = Project(tmp_path, processes)
    write(project.root, {".segue/out.md": findings})

    def travel():
        kept = project.perform(project.root, port.Keep(".segue/out.md", 7))
        assert kept == port.Kept(hashlib.sha256(findings).hexdigest(), len(findings), "Finding")
        input_files = port.InputFile(".segue/in/a b", digest=kept.digest), port.InputFile(".segue/in/-empty")
        assert (
            project.perform(project.root, port.Put((*input_files, port.InputFile(".segue/é", "é"))))
            == port.Done()
        )

    if way == "directly":
        travel()
    else:
        with terminal_host(way, columns=60) as project.host:
            travel()
    arrived = [(project.root / ".segue" / name).read_bytes() for name in ("in/a b", "in/-empty", "é")]
    assert arrived == [findings, b"", "é".encode()]
    assert git(project.root, "status", "--porcelain") == ""


def test_an_empty_file_is_not_a_missing_one(project):
    write(project.root, {"empty": ""})
    assert project.perform(project.root, port.Keep("empty", 9)) == port.Kept(hashlib.sha256().hexdigest())
    assert project.perform(project.root, port.Keep("missing", 9)) == port.Kept()


def test_files_stay_inside_the_checkout(project):
    write(project.folder, {"outside/private": "private"})
    work = project.workspace()
    (work / ".segue/file").symlink_to(project.folder / "outside/private")
    (work / ".segue/folder").symlink_to(project.folder / "outside")
    for path in ("../outside/private", ".segue/folder/private", ".git"):
        refusal(project.perform(work, port.Keep(path, 9)))
        refusal(project.perform(work, port.Put((port.InputFile(path, "new"),))))
    refusal(project.perform(work, port.Keep(".segue/file", 9)))
    assert project.perform(work, port.Put((port.InputFile(".segue/file", "new"),))) == port.Done()
    assert (project.folder / "outside/private").read_text() == "private"


def test_a_full_disk_is_said_plainly_and_is_worth_another_try(project, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    failure = project.perform(project.root, port.Keep("a.txt", 9))
    assert failure.kind == "unknown" and "Free some space" in failure.detail
    assert not list(project.store.iterdir())


def test_a_check_that_fails_on_a_full_disk_has_not_judged_the_work(project, monkeypatch):
    work = project.workspace()
    assert project.run(work, "echo No space left on device; exit 1").exit == 1
    monkeypatch.setattr("shutil.disk_usage", lambda _: SimpleNamespace(total=1 << 40, free=4096))
    assert project.run(work, "exit 1").kind == "unknown"
    assert project.run(work, "exit 0").exit == 0
