"""Set-up that runs once on a host, on real git."""

import os
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from segue.actors.git import setup_store
from segue.actors.protocol import repository as port
from support.git import Project, commit, git, running_processes, wait_until, write
from support.git_terminal import terminal_host

FILES = {".gitignore": "deps/\n", "lock": "1\n", "other": "a\n", "patches/a": "a\n", "src/app": "app\n"}
INSTALL = "mkdir -p deps/bin && cp lock deps/version && chmod +x deps/version && ln -s ../version deps/bin/v"


class Shop:
    def __init__(self, project):
        self.project = project
        self.store = project.folder / "shared"
        self.count = project.folder / "count"
        self.made = 0

    @property
    def runs(self):
        return len(self.count.read_text()) if self.count.exists() else 0

    @property
    def entries(self):
        return sorted(self.store.iterdir())

    def workspace(self, edits=None):
        self.made += 1
        start = commit(self.project.root, edits) if edits else git(self.project.root, "rev-parse", "HEAD")
        return self.project.workspace(f"it's-{self.made}", start)

    def set_up(self, path, command=INSTALL, inputs=("lock",), outputs=("deps",), project=None, **fields):
        sharing = port.Sharing(str(self.store), inputs, outputs)
        counted = f"printf x >>{self.count}; {command}"
        return (project or self.project).run(path, counted, "setup", sharing=sharing, **fields)

    def stall(self, monkeypatch, when):
        """Makes the next `cp` of the outputs whose words match stop half-way, until `go_on` exists."""
        folder = self.project.folder
        script = f"""#!/bin/sh
case "$*" in {when}) if mkdir {folder}/stalled; then
  for last; do :; done; mkdir -p "$last"; echo $PPID $$ >{folder}/pids.new; mv {folder}/pids.new {folder}/pids
  until [ -e {folder}/go_on ]; do sleep 0.05; done; exit 0
fi ;; esac
exec /bin/cp "$@"
"""
        write(folder, {"bin/cp": script})
        (folder / "bin/cp").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}/bin:{os.environ['PATH']}")


@pytest.fixture
def shop(tmp_path, processes):
    return Shop(Project(tmp_path, processes, FILES))


def test_workspaces_that_begin_together_share_one_run_and_each_has_its_own_copy(shop, tmp_path):
    paths = [shop.workspace() for _ in range(3)]
    with running_processes(tmp_path / "other") as processes, ThreadPoolExecutor(3) as pool:
        runs = [shop.project, shop.project, shop.project.other_run(processes)]
        results = list(pool.map(lambda path, run: shop.set_up(path, project=run), paths, runs))
    assert [(ran.exit, ran.remark) for ran in results] == [(0, "")] * 3
    for path in paths:
        assert (path / "deps/version").read_text() == "1\n"
        (path / "deps/bin/v").write_text("edited\n")

    later = shop.workspace({"other": "b\n", "src/new": "new\n"})
    shop.set_up(later)

    assert shop.runs == 1
    assert os.readlink(later / "deps/bin/v") == "../version"
    assert (later / "deps/bin/v").read_text() == "1\n" and os.access(later / "deps/version", os.X_OK)


@pytest.mark.parametrize(
    "edits", [{"lock": "2\n"}, {"other": "b\n"}, {"patches/b": "b\n"}, {".npmrc": "omit=dev\n"}], ids=str
)
def test_it_runs_again_when_an_input_differs_also_one_that_the_plan_forgot(shop, edits):
    command = "mkdir deps && cat lock other patches/* >deps/all"
    shop.set_up(shop.workspace(), command)
    shop.set_up(shop.workspace(edits), command)

    assert shop.runs == 2


def test_work_on_what_the_command_read_elsewhere_calls_for_a_fresh_checkout(shop):
    command, project = "mkdir deps && cp other deps", shop.project
    for path in (shop.workspace(), shop.workspace()):
        shop.set_up(path, command, inputs=("lock", "new/**"), note_reads=True)
        project.perform(path, port.Put(()))
    write(path, {"other": "b\n", "new/input": "", "src/app": "better\n"})
    made = project.collect(path).commit

    found = project.perform(path, port.CompareWithCommit(project.base, made, (command,), ("lock", "new/**")))

    assert (shop.runs, found.setup_inputs, found.extra) == (1, ("new/input", "other"), ())


@pytest.mark.parametrize(
    ("command", "fields", "why"),
    [
        ("mkdir deps; printf '\\0%s' \"$PWD\" >deps/cfg", {}, "deps/cfg holds the absolute path"),
        pytest.param(
            'mkdir deps; ln -s "$PWD/src" deps/app', {}, "deps/app holds the", marks=pytest.mark.slow
        ),
        pytest.param("ln -s /usr deps", {}, "deps is a link out", marks=pytest.mark.slow),
        ("mkdir deps; echo x >src/made", {}, "also writes src/made"),
        pytest.param("mkdir deps; echo x >>other", {}, "also writes other", marks=pytest.mark.slow),
        pytest.param("true", {}, "none of its outputs", marks=pytest.mark.slow),
        pytest.param(INSTALL, {"inputs": ("lokc",)}, "no file matches", marks=pytest.mark.slow),
        ("echo x >src/made", {"outputs": ("src",)}, "src is there before"),
    ],
)
def test_what_a_copy_cannot_stand_for_runs_in_each_checkout_and_says_why(shop, command, fields, why):
    first, second = (shop.set_up(shop.workspace(), command, **fields) for _ in range(2))

    assert (shop.runs, first.exit, second.exit) == (2, 0, 0)
    assert why in first.remark and second.remark == first.remark


def test_removing_a_checkout_that_was_set_up_follows_no_link(shop, tmp_path):
    write(tmp_path, {"outside/deep/file": "mine\n"})
    shop.set_up(path := shop.workspace(), f"{INSTALL} && ln -s {tmp_path}/outside deps/outside")

    assert shop.project.perform(shop.project.root, port.RemoveCheckout(str(path))) == port.Done()
    assert shop.project.perform("/", port.EmptySetupStore(str(shop.store))).size_bytes

    assert not path.exists() and shop.entries == [] and (tmp_path / "outside/deep/file").exists()


def test_neither_a_failed_run_nor_a_workers_edit_is_stored(shop):
    path, flaky = shop.workspace(), f'{INSTALL} && [ "$(cat {shop.count})" != x ]'
    assert shop.set_up(path, flaky).exit == 1 and not shop.store.exists()
    assert shop.set_up(path, flaky) == port.Ran(0)
    entries = shop.entries
    shop.project.perform(path, port.Put(()))
    write(path, {"deps/mine": "mine\n", "lock": "2\n"})

    shop.set_up(path, flaky)

    assert shop.entries == entries and (path / "deps/mine").exists()


@pytest.mark.slow
def test_outputs_may_have_wildcards_and_odd_names(shop):
    command = (
        "mkdir -p 'src/a b' 'patches/a b' && echo x >'src/a b/f' && echo y >\"-it's[1]\" && touch marker"
    )
    for path in (shop.workspace(), shop.workspace()):
        ran = shop.set_up(path, command, inputs=("{lock,none}", "patches"), outputs=("*/a b", "-it's[1]"))

    assert shop.runs == 1 and "also writes marker" in ran.remark
    assert (path / "src/a b/f").exists() and (path / "patches/a b").is_dir() and (path / "-it's[1]").exists()
    assert shop.project.collect(path).files == ()


@pytest.mark.slow
def test_the_entry_that_was_used_longest_ago_makes_room(shop, monkeypatch):
    monkeypatch.setattr(setup_store, "ENTRIES_MAX", 2)
    runs = []
    for version in "1213132":
        shop.set_up(shop.workspace({"lock": version}))
        runs.append(shop.runs)
    assert runs == [1, 2, 2, 3, 3, 3, 4] and len(shop.entries) == 2

    monkeypatch.setattr(setup_store, "KIB_MAX", 500)
    for version in "45":
        shop.set_up(shop.workspace({"lock": version}), "mkdir deps; head -c 300000 /dev/urandom >deps/a")
    assert len(list(shop.store.glob("*/files/deps/a"))) == 1
    assert "larger" in shop.set_up(shop.workspace(), "mkdir deps; head -c 600000 /dev/urandom >deps/a").remark


@pytest.mark.slow
@pytest.mark.parametrize(("when", "runs"), [("*/shared/new.*/deps", 2), ("*.from-store", 1)])
def test_a_kill_in_mid_copy_leaves_nothing_that_is_taken_for_whole(shop, monkeypatch, tmp_path, when, runs):
    shop.stall(monkeypatch, when)
    if runs == 1:
        shop.set_up(shop.workspace())
    path = shop.workspace()
    with ThreadPoolExecutor(1) as pool:
        killed = pool.submit(shop.set_up, path)
        wait_until((tmp_path / "pids").exists)
        subprocess.run(["kill", "-9", *(tmp_path / "pids").read_text().split()], check=True)
        killed.result()

    for each in (path, shop.workspace()):
        assert shop.set_up(each).exit == 0 and (each / "deps/bin/v").read_text() == "1\n"
    assert shop.runs == runs and len(shop.entries) == 1


@pytest.mark.slow
@pytest.mark.parametrize("when", ["*/shared/new.*/deps", "*.from-store"])
def test_the_store_may_be_emptied_in_mid_copy(shop, monkeypatch, tmp_path, when):
    shop.stall(monkeypatch, when)
    if "from" in when:
        shop.set_up(shop.workspace())
    path = shop.workspace()
    with ThreadPoolExecutor(1) as pool:
        setting_up = pool.submit(shop.set_up, path)
        wait_until((tmp_path / "pids").exists)
        assert shop.project.perform("/", port.EmptySetupStore(str(shop.store))).size_bytes
        assert shop.entries == []
        (tmp_path / "go_on").touch()
        assert setting_up.result().exit == 0

    shop.set_up(other := shop.workspace())
    assert [(each / "deps/bin/v").read_text() for each in (path, other)] == ["1\n"] * 2


@pytest.mark.slow
def test_a_store_that_is_damaged_or_cannot_be_written_fails_no_set_up(shop):
    shop.store.write_text("in the way")
    ran = shop.set_up(shop.workspace())
    assert ran.exit == 0 and "could not use the store" in ran.remark
    shop.store.unlink()
    shop.set_up(shop.workspace())
    time.sleep(0.02)  # The file system's clock ticks coarsely.
    next(shop.store.glob("*/files/deps/version")).unlink()

    shop.set_up(path := shop.workspace())

    assert shop.runs == 3 and (path / "deps/version").exists()


@pytest.mark.slow
def test_it_runs_once_on_a_remote_host_too(tmp_path, processes):
    with terminal_host() as host, ThreadPoolExecutor(2) as pool:
        shop = Shop(Project(tmp_path, processes, FILES, host))
        paths = [shop.workspace(), shop.workspace()]
        assert [(ran.exit, ran.remark) for ran in pool.map(shop.set_up, paths)] == [(0, "")] * 2
        assert shop.project.perform(paths[0], port.EmptySetupStore(str(shop.store))).size_bytes

    assert shop.runs == 1 and all((path / "deps/bin/v").read_text() == "1\n" for path in paths)
    assert shop.entries == []
