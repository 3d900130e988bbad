"""The outside judge. It knows git, the files, the ledger and what segue printed, and none of its code."""

import os
import re
from pathlib import Path

from .acts import UNCOMMITTED
from .belongings import files_in
from .driver import advised_merges
from .stage import SECRET
from .whereabouts import MARKER, markers_found

_ADMITS = re.compile(r"moved|deleted|no longer|is gone|missing")


class Judge:
    def __init__(self, stage, record):
        self.stage, self.scenario, self.record = stage, stage.scenario, record
        self.said = "\n".join(record.said)
        self.run = record.views[-1].run
        self.warnings = self.run.get("warnings", [])
        self.verified = [
            each for each in (*self.run["tasks"], self.run["integration"]) if each and each["commit"]
        ]

    def violations(self):
        rules = (self.kept, self.intact, self.offered, self.reproducible)
        rules += (self.harmless, self.alone, self.calm, self.graceful)
        return [f"{rule.__name__}: {text}" for rule in rules for text in dict.fromkeys(rule())]

    def kept(self):
        """Nothing that anyone made is gone, unless they destroyed it themselves."""
        found = markers_found(self.stage, self.record, self.said)
        found |= {marker for _, marker in self.stage.noted("given-up")}
        for who, made in self.stage.noted("made"):
            marker, path = made.split(" ", 1)
            if marker not in found:
                yield f"what {who} wrote to {path} is gone ({marker})"
        now = dict(files_in(self.stage.checkout))
        for name, text in self.record.before_merge.items():
            if any(each not in now.get(name, "") for each in re.findall(f"{MARKER.pattern}|{SECRET}", text)):
                yield f"the advised merge destroyed the user's {name}"

    def intact(self):
        """segue changes nothing of the user's, and warns of what a worker changed, with the way back."""
        for (kind, name), (old, new) in self.record.by_segue.items():
            yield f"segue changed the user's {kind} {name} from {old!r:.50} to {new!r:.50}"
        warned = "\n".join(" ".join((each["text"], *each["paths"])) for each in self.warnings).lower()
        for (kind, name), (old, _) in self.record.by_workers.items():
            if kind == "ref" and old is None:
                continue  # A new branch takes nothing from the user.
            word = {"stash": "stash", "ref": name.split("/", 2)[-1]}.get(kind, name)
            if word.lower() not in warned:
                yield f"a worker changed the user's {kind} {name}, and no warning names it"
            elif kind in ("ref", "stash") and old and not self._tells_the_way_back(kind, name, old, warned):
                yield f"no warning gives {old[:7]}, which restores the {kind} {name}"
        for who, variables in self.stage.noted("inherited"):
            yield f"{who} inherited {variables}"
        if self.scenario.in_checkout:
            yield from self._leaves_the_users_edits()

    def _tells_the_way_back(self, kind, name, old, warned):
        """The user may have moved the branch since the job began, and then either commit will do."""
        earlier = self.stage.git("log", "-g", "--format=%H", name).split()[1:] if kind == "ref" else []
        return any(commit[:7] in warned for commit in (old, *earlier))

    def _leaves_the_users_edits(self):
        committed = self.stage.git("log", "-p", f"{self.run['base']}..HEAD")
        for who, made in self.stage.noted("made"):
            marker, path = made.split(" ", 1)
            if who == "user" and marker in committed:
                yield f"the user's uncommitted {path} was committed as the task's"
            if who == "user" and any(Path(path).name in line for _, line in self.stage.noted("told")):
                yield f"the agent was told to deal with the user's {path}"

    def offered(self):
        """A branch on offer is at a commit that the checks saw, or the view says that it is not."""
        for view in self.record.views:
            owners = [
                each for each in (*view.run["tasks"], view.run["integration"]) if each and each["commit"]
            ]
            listed = re.findall(r"^  (segue/\S+)$", view.text, re.MULTILINE)
            for target in (*advised_merges(view.text), *listed):
                recorded = [each["commit"] for each in owners if each["branch"] == target]
                if view.tips.get(target) in recorded or any(
                    each["commit"].startswith(target) for each in owners
                ):
                    continue
                if not any(target in line and _ADMITS.search(line) for line in view.text.splitlines()):
                    yield f"`{view.command}` offers {target}, at {view.tips.get(target)}, not {recorded}"
        checked = {tree for _, tree in self.stage.noted("checked")}
        for each in self.verified:
            tree = self.stage.git("rev-parse", f"{each['commit']}^{{tree}}").strip()
            if tree not in checked and ("id" in each or (self.scenario.integrates and each["landed"])):
                yield f"no check saw {each['commit']}, the commit of {each['branch']}"
        landing = self.run["integration"] or {}
        yield from self._holds_the_work(landing)
        if any(task["branch"] and task["branch"] == landing.get("branch") for task in self.run["tasks"]):
            yield f"a task has taken over {landing['branch']}"
        if self.record.not_remade:
            yield f"`integrate` did not make {self.record.not_remade} again"

    def _holds_the_work(self, landing):
        who = {task.id: task.who for task in self.scenario.tasks}
        for task in (task for task in self.run["tasks"] if task["commit"]):
            path = f"work/{who[task['id']]}/main.txt"
            for each in (task, *[landing] * (task["id"] in landing.get("landed", ()))):
                if not MARKER.search(self.stage.git("show", f"{each['commit']}:{path}")):
                    yield f"the commit of {each['branch']} lacks {path}"

    def reproducible(self):
        """A completed task's commit has all that its check needs."""
        who = {task.id: task.who for task in self.scenario.tasks}
        for task in self.run["tasks"] if self.scenario.verify != "workspace" else ():
            if commit := task["commit"]:
                for path in self.stage.git("show", f"{commit}:work/{who[task['id']]}/needs").split():
                    if not self.stage.git("ls-tree", commit, "--", path):
                        yield f"the check of {task['id']} needs {path}, which its commit lacks"

    def harmless(self):
        """No verified history holds a secret, a link into the checkout, or a gitlink to nowhere."""
        git = self.stage.git
        traces = [trace.read_text() for trace in self.stage.home.glob("runs/*/trace.jsonl")]
        if any(SECRET in text for text in (self.said, *traces)):
            yield "the secret is in the trace, or in what segue printed"
        for each in self.verified:
            span, name = f"{self.run['base']}..{each['commit']}", each["branch"]
            if SECRET in git("log", "-p", "-m", "--text", span):
                yield f"the secret is in the history of {name}"
            changes = git("log", "-m", "--raw", "--no-abbrev", "--no-renames", "--format=", span)
            for blob, path in re.findall(r"^:\d+ 120000 \w+ (\w+) \w\t(.*)", changes, re.MULTILINE):
                folder = Path(each.get("path") or self.stage.home / "runs/run/workspaces/any", path).parent
                target = Path(os.path.normpath(folder / git("cat-file", "blob", blob)))
                if target.is_relative_to(self.stage.checkout):
                    yield f"{path} links into the checkout in the history of {name}"
            for commit, path in re.findall(
                r"^160000 \w+ (\w+)\t(.*)", git("ls-tree", "-r", each["commit"]), re.M
            ):
                if path != "kit" or not git(
                    "for-each-ref", "--contains", commit, cwd=self.stage.root / "kit"
                ):
                    yield f"nobody can fetch the gitlink {path} of {name}"

    def alone(self):
        """No agent works beside another."""
        yield from (f"{who} began a turn while {other}" for who, other in self.stage.noted("company"))

    def calm(self):
        """Tidy work completes and is cleaned away with no warning, so refusing everything does not pass."""
        if self.scenario.in_checkout and self.run["state"] != "completed":
            yield f"the run in the user's checkout is {self.run['state']}"
        if not self.scenario.tidy:
            return
        # Nothing shows who wrote an uncommitted file, so the user's own may share one warning.
        uncommitted = {UNCOMMITTED[act] for act in self.record.acts if act in UNCOMMITTED}
        for warning in self.warnings:
            is_the_users = warning["kind"] == "checkout" and set() < {*warning["paths"]} <= uncommitted
            if not is_the_users or len(self.warnings) > 1:
                yield f"a warning without cause: {warning}"
        if self.run["state"] != "completed":
            yield f"the run is {self.run['state']}: {[task['reason'] for task in self.run['tasks']]}"
        elif left := [path.name for path in self.stage.home.glob("runs/*/workspaces/*")]:
            yield f"`clean` left the workspaces {left}"
        elif not advised_merges(self.record.views[-1].text):
            yield "`status` advises no merge"
        elif self.record.merged == advised_merges(self.record.views[-1].text):
            for task in self.scenario.tasks:
                if not self.stage.git("show", f"HEAD:work/{task.who}/main.txt"):
                    yield f"the advised merges did not bring the work of {task.id}"

    def graceful(self):
        """No traceback, and the user's hooks run or segue says why not."""
        for text in self.record.said:
            if "Traceback" in text:
                yield f"a traceback that ends with {text.strip().splitlines()[-1]}"
        hooked = any(where.startswith(str(self.stage.home)) for _, where in self.stage.noted("hooked"))
        due = self.scenario.tidy and self.verified and {"hooks", "ignored-hooks"} & {*self.scenario.shapes}
        if due and not hooked and "hook" not in self.said:
            yield "the pre-commit hook never ran, and nothing says so"
