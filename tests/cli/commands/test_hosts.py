import pytest

from segue.simulator.world.options import Outage
from support.modelled import Modelled, put_on_path, segue
from support.world import MINUTE_MS, plan_of


def states():
    return {host["name"]: (host["online"], host["this_machine"]) for host in segue("hosts", "--json").value}


@pytest.mark.parametrize("generation", ["basic", "full"])
def test_a_sleeping_host_is_listed_woken_once_and_seen_online(monkeypatch, tmp_path, generation):
    model = Modelled(monkeypatch, tmp_path, generation=generation, asleep=("big",))
    assert states() == {"devbox": (True, True), "big": (False, False)}

    assert segue("hosts", "wake", "BIG").stdout == "big is online.\n"
    assert segue("hosts", "wake", "big", "--json").value["online"]

    assert states()["big"] == (True, False)
    assert model.world.calls["hosts wake"] == 1
    assert "It has: devbox, big" in segue("hosts", "wake", "bog", exit=2).stderr


def test_a_wake_that_wakes_nothing_is_an_error(monkeypatch, tmp_path):
    Modelled(monkeypatch, tmp_path, outages=(Outage("big", 0, 60 * MINUTE_MS),)).sleep(1)
    assert "still offline" in segue("hosts", "wake", "big", exit=2).stderr


def test_add_asks_then_checks_ssh_then_installs(monkeypatch, tmp_path):
    model, log = Modelled(monkeypatch, tmp_path), tmp_path / "ssh.log"

    put_on_path(monkeypatch, tmp_path, "ssh", f'echo "$@" >>{log}; echo "Permission denied" >&2; exit 255')
    assert "/etc/machine-id" in segue("hosts", "add", "me@far", exit=2).stderr
    assert "not an SSH target" in segue("hosts", "add", "--yes", "--", "-v", exit=2).stderr
    assert not log.exists()
    assert "Permission denied" in segue("hosts", "add", "me@far", "--yes", exit=2).stderr
    assert "BatchMode=yes" in log.read_text()

    put_on_path(monkeypatch, tmp_path, "ssh", "exec sh -s")
    put_on_path(monkeypatch, tmp_path, "curl", "exit 99")
    put_on_path(monkeypatch, tmp_path, "uname", "case $1 in -s) echo Darwin ;; *) echo ppc ;; esac")
    assert "lacks an x64 or arm64" in segue("hosts", "add", "me@far", "--yes", exit=2).stderr
    assert model.world.calls["hosts add"] == 0

    put_on_path(monkeypatch, tmp_path, "uname", "case $1 in -s) echo Darwin ;; *) echo arm64 ;; esac")
    assert segue("hosts", "add", "me@far", "--name", "far", "--yes", "--json").value["name"] == "far"
    assert states()["far"] == (True, False)


def test_an_old_cli_has_neither_add_nor_panes(monkeypatch, tmp_path):
    run = Modelled(monkeypatch, tmp_path, generation="basic").run()
    assert "superset update" in segue("hosts", "add", "me@far", "--yes", exit=2).stderr
    assert "segue watch" in segue("panes", run, exit=2).stderr


def test_panes_show_each_worker_once(monkeypatch, tmp_path):
    readers = ({"id": id, "read_only": True, "workspace": "shared"} for id in "bc")
    model = Modelled(monkeypatch, tmp_path, plan_of({"id": "a"}, *readers))
    run = model.run()

    shown = segue("panes", run, "--json").value

    assert sorted(each["task"] for each in shown if each["pane"]) == ["a", "b", "c"]
    assert segue("panes", run, "--json").value == shown
    assert (model.world.calls["panes new-tab"], model.world.calls["panes split"]) == (2, 1)


def test_panes_need_the_desktop_app(monkeypatch, tmp_path):
    run = Modelled(monkeypatch, tmp_path, desktop=False).run()
    assert "desktop app" in segue("panes", run, exit=2).stdout
