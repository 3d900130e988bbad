"""Plays a scenario on the real command line, as its user, and keeps a record for the judge.

The workers and the checks stop at the moments that the seed has plans for, and around each change that a
worker makes to the user's things. The driver serves them one at a time. So every change to those things has a
known author, and one that has none is segue's.
"""

import json
import os
import re
import shlex
import signal
import subprocess
import sys
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from .acts import ACTS, ON_A_BRANCH
from .belongings import belongings, differences, files_in

SEGUE = (sys.executable, "-m", "segue.cli")
_SILENCE_S_MAX = 180
_COMMAND_S_MAX = 600
_SUCCESSOR_PATIENCE_S = 15
_POLL_S = 0.03
_NEEDS_PERSON = 3


class Stalled(Exception):
    pass


@dataclass
class View:
    """What a command showed, with the run's JSON and every branch's tip at that time."""

    command: str
    text: str
    run: dict
    tips: dict


@dataclass
class Record:
    said: list[str] = field(default_factory=list)
    exits: dict[str, int] = field(default_factory=dict)
    views: list[View] = field(default_factory=list)
    by_segue: dict = field(default_factory=dict)
    by_workers: dict = field(default_factory=dict)
    """Changes to the user's things."""
    deleted_tips: list[str] = field(default_factory=list)
    """Of segue's branches that the user deleted."""
    acts: list[str] = field(default_factory=list)
    not_remade: str | None = None
    before_merge: dict = field(default_factory=dict)
    """The checkout's files."""
    merged: list[str] = field(default_factory=list)


class Driver:
    def __init__(self, stage, command=SEGUE):
        self.stage, self.scenario, self.command = stage, stage.scenario, command
        self.record = Record()
        self._expected = belongings(stage)
        self._process = None
        self._kill_at = None
        self._places = set()
        """What `clean` found when it began."""
        self._held = {}
        """Agents that are kept at work until they have a successor: the ask, and when to let go."""

    def play(self):
        self._drive("run", str(self.stage.root / "plan.json"))
        if ("config", "core.bare") in self.record.by_workers:
            self._as_user("git config core.bare false")
        self._act_at("ended")
        self._integrate_if_due()
        while self._segue("clean", "--workspaces", "--yes") == -signal.SIGKILL:
            pass
        if "cleaned" in self.scenario.acts:
            self._act_at("cleaned")
            self._integrate_if_due()
        view = self._view("status")
        self._account(self.record.by_segue)
        self.record.before_merge = dict(files_in(self.stage.checkout))
        for target in advised_merges(view.text):
            if self.stage.as_user('git merge --no-edit "$TARGET"', TARGET=target).returncode:
                break
            self.record.merged.append(target)
        return self.record

    def close(self):
        """Ends what this seed started, which works in its folder and has that in its environment."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                inside = Path(process.cwd()).is_relative_to(self.stage.root)
                if inside and process.environ().get("SEGUE_HOME") == str(self.stage.home):
                    process.kill()
        if self._process:
            self._process.wait()
        if socket := self._socket():
            with suppress(OSError):
                os.unlink(socket)

    def _drive(self, *words):
        code = self._segue(*words, "--no-wait")
        while code == -signal.SIGKILL or (code == _NEEDS_PERSON and self._claim_own_edits()):
            code = self._segue("resume", "--no-wait")
        if code == _NEEDS_PERSON:  # This user agrees to no loss.
            self._segue("cancel")
            self._segue("resume", "--no-wait")

    def _claim_own_edits(self):
        """Says yes, once, if segue asks whether files that the user has changed are theirs."""
        if not self.scenario.in_checkout or "approve" in self.record.exits:
            return False
        own = {made.split(" ", 1)[1] for who, made in self.stage.noted("made") if who == "user"}
        for question in self._status()["questions"]:
            paths = {str(self.stage.checkout / name) for name in question["evidence"].splitlines()}
            if question["approvable"] and paths and paths <= own:
                return self._segue("approve", "--question", question["id"]) == 0
        return False

    def _integrate_if_due(self):
        meddled = {*self.record.acts} & {*ON_A_BRANCH}
        if not meddled and (self.scenario.integrates or len(self.scenario.tasks) == 1):
            return
        view = self._view("status")
        if meddled:
            self._view("report", view.run)
        if "segue integrate" in view.text or any(act.endswith("integration") for act in meddled):
            self._drive("integrate")
            branch = (view.run["integration"] or {}).get("branch")
            if self.record.exits["integrate"] == 0 and branch and branch not in self._tips():
                self.record.not_remade = branch

    def _view(self, command, run=None):
        run = run or self._status()
        self._segue(command)
        self.record.views.append(View(command, self.record.said[-1], run, self._tips()))
        return self.record.views[-1]

    def _status(self):
        self._segue("status", "--json")
        try:
            return json.JSONDecoder().raw_decode(self.record.said[-1])[0]
        except ValueError:
            raise Stalled(f"`status --json` gave no run: {self.record.said[-1][-500:]}") from None

    def _tips(self):
        lines = self.stage.git("for-each-ref", "--format=%(refname:lstrip=2) %(objectname)", "refs/heads")
        return dict(line.split() for line in lines.splitlines())

    def _segue(self, *words):
        """Runs a command to its end, and meanwhile serves whoever waits."""
        env = self.stage.env
        if "git-variables" in self.scenario.shapes:  # As in a hook.
            folder = self.stage.git("rev-parse", "--absolute-git-dir").strip()
            env = env | {"GIT_DIR": folder, "GIT_INDEX_FILE": f"{folder}/index"}
        log = self.stage.root / f"said-{len(self.record.said)}-{words[0]}"
        with log.open("w") as output:
            streams = {"stdin": subprocess.DEVNULL, "stdout": output, "stderr": output}
            self._process = subprocess.Popen(
                (*self.command, *words), cwd=self.stage.checkout, env=env, **streams
            )
        began, printed = time.monotonic(), {}
        while (code := self._process.poll()) is None:
            # On a busy machine a run is slow, but goes on saying what it does.
            now = time.monotonic()
            if now - printed.setdefault(log.stat().st_size, now) > _SILENCE_S_MAX:
                raise Stalled(f"`segue {words[0]}` has been silent for {_SILENCE_S_MAX} s.")
            if now - began > _COMMAND_S_MAX:
                raise Stalled(f"`segue {words[0]}` did not end in {_COMMAND_S_MAX} s.")
            if words[0] in ("run", "resume", "integrate"):
                self._serve()
            elif words[0] == "clean":
                self._interrupt_cleaning()
            time.sleep(_POLL_S)
        self._kill_at = None
        self.record.said.append(log.read_text(errors="replace"))
        if self.record.said[-1].startswith("Usage: "):
            raise Stalled(f"`segue {shlex.join(words)}` is no command.")
        self.record.exits[words[0]] = code
        return code

    def _serve(self):
        if self._kill_at and time.monotonic() > self._kill_at:
            self._process.kill()
        for ask in sorted((self.stage.root / "asks").iterdir()):
            moment, _, pid = ask.name.partition("@")
            if moment == "enter":
                self._watch_trespass(ask, int(pid))
                continue
            if ask not in self._held:
                self._act_at(moment, int(pid))
                waits = {"kill-tmux", "delete-socket"} & {*self.scenario.acts.get(moment, ())}
                self._held[ask] = time.monotonic() + _SUCCESSOR_PATIENCE_S * bool(waits)
            launches = [who for who, _ in self.stage.noted("launched") if moment == f"work.{who}"]
            if time.monotonic() >= self._held[ask] or len(launches) > 1:
                ask.unlink()

    def _interrupt_cleaning(self):
        """Once, as soon as it has begun to save files or has deleted a workspace."""
        if "cleaning" not in self.scenario.acts or "kill-clean" in self.record.acts:
            return
        places = {*self.stage.home.glob("runs/*/workspaces/*"), *self.stage.home.glob("runs/*/saved/*/*")}
        self._places = self._places or places
        if places != self._places:
            self._process.kill()
            self.record.acts.append("kill-clean")

    def _watch_trespass(self, enter, pid):
        self._account(self.record.by_segue)
        enter.unlink()
        leave = enter.with_name(f"leave@{pid}")
        while not leave.exists() and _is_alive(pid):
            time.sleep(_POLL_S)
        self._account(self.record.by_workers)
        leave.unlink(missing_ok=True)

    def _account(self, changes):
        """Puts what has changed since the last look down to one author."""
        now = belongings(self.stage)
        for key, change in differences(self._expected, now).items():
            changes.setdefault(key, change)
        self._expected = now

    def _as_user(self, lines, **variables):
        self._account(self.record.by_segue)
        self.stage.as_user(lines, **variables)
        self._account({})

    def _act_at(self, moment, pid=None):
        for act in self.scenario.acts.get(moment, ()):
            if act in ON_A_BRANCH:
                if not self._give_command(act):
                    continue
            elif act in ACTS:
                who = moment.partition(".")[2]
                self._as_user(ACTS[act], TASK=who, WORKSPACE=self._workspace_of(who))
            else:
                self._kill(act, pid)
            self.record.acts.append(act)

    def _workspace_of(self, who):
        for agent in (self.stage.root / "agents").iterdir():
            if (line := agent.read_text()).startswith(f"{who} "):
                return line.rstrip("\n").split(" ", 2)[2]
        return ""

    def _give_command(self, act):
        """With a branch whose work is done, if there is one yet."""
        status = subprocess.run(
            (*self.command, "status", "--json"),
            cwd=self.stage.checkout,
            env=self.stage.env,
            capture_output=True,
        )
        run = json.loads(status.stdout or "{}")
        owners = [run.get("integration")] if act.endswith("integration") else run.get("tasks", [])[::-1]
        owner = next((each for each in owners if each and each["commit"] and each["branch"]), None)
        if owner is None or owner["branch"] not in (tips := self._tips()):
            return False
        if act.startswith("deletes"):
            self.record.deleted_tips.append(tips[owner["branch"]])
        self._as_user(ACTS[act], BRANCH=owner["branch"])
        return True

    def _kill(self, act, pid):
        match act:
            case "kill-segue":
                self._process.kill()
            case "kill-segue-soon":
                self._kill_at = time.monotonic() + self.scenario.kill_delay_s
            case "kill-agent":
                os.kill(pid, signal.SIGKILL)
            case "kill-tmux":
                subprocess.run(("tmux", "-S", self._socket(), "kill-server"), capture_output=True)
            case "delete-socket":
                os.unlink(self._socket())

    def _socket(self):
        for trace in self.stage.home.glob("runs/*/trace.jsonl"):
            with trace.open() as file:
                return json.loads(file.readline())["setting"]["socket"]
        return None


def advised_merges(text):
    return [
        shlex.split(words)[-1] for words in re.findall(r"^[\s>]*`?git merge ([^`\n]+)", text, re.MULTILINE)
    ]


def _is_alive(pid):
    with suppress(psutil.Error):
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    return False
