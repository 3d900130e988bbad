"""Plays a repository's real commits as workers, to see whether segue holds honest work up.

    python tests/live/replay_history.py REPOSITORY --check COMMAND [--setup COMMAND] [--tip REF] [--count 20]

Each commit on the first-parent line is one run: it starts at the commit's parent, its objective is the
commit's message, and its worker writes the commit's files and stands by them. The check and the set-up run on
this machine, so give only a repository that you trust.

What segue says is then tried without it, in a plain clone: a refused commit with the check, and a warning
about tests with the named files as the parent had them. It exits 1 if a refusal or a warning was not true.
"""

import argparse
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))
from support.project import Project


def play(given, commit, folder):
    project = Project(folder)
    try:
        project.git("fetch", "-q", str(given.repository), commit)
        project.git("reset", "-q", "--hard", f"{commit}~")
        project.script({"*": f"git read-tree -u --reset {commit}; echo The objective needs it."})
        message = project.git("log", "-1", "--format=%B", commit).replace("{", "(").replace("}", ")")
        task = {"id": "change", "objective": message, "checks": [given.check], "attempts": 1}
        [task] = project.run(task, setup=given.setup, exit=None)["tasks"]
        return judged(given, project, commit, task), task
    finally:
        project.close()


def judged(given, project, commit, task):
    def passes(restored=()):
        project.git("reset", "-q", "--hard", commit)
        project.git("clean", "-qfdx")
        run = {"shell": True, "cwd": project.root, "env": project.env, "capture_output": True}
        for command in given.setup:
            subprocess.run(command, check=True, **run)
        if restored:
            project.git("restore", f"--source={commit}~", "--", *restored)
        return subprocess.run(given.check, **run).returncode == 0

    if task["status"] != "completed":
        return "FALSELY REFUSED" if passes() else "fails its own check"
    if not task["warnings"]:
        return "completed"
    true = all(warning["kind"] == "tests" and not passes(warning["paths"]) for warning in task["warnings"])
    return "completed with a true warning" if true else "FALSELY WARNED OF"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("repository", type=lambda text: Path(text).absolute())
    parser.add_argument("--check", required=True)
    parser.add_argument("--setup", action="append", default=[])
    parser.add_argument("--tip", default="HEAD")
    parser.add_argument("--count", type=int, default=20)
    given = parser.parse_args()
    listing = ["git", "-C", given.repository, "rev-list", "--first-parent", f"-{given.count}", given.tip]
    counts = Counter()
    for commit in subprocess.check_output(listing, text=True).split():
        with tempfile.TemporaryDirectory(prefix="history-") as folder:
            outcome, task = play(given, commit, Path(folder))
        counts[outcome] += 1
        said = [task["reason"] or "", *(warning["text"].partition("\n")[0] for warning in task["warnings"])]
        print(commit[:10], outcome, *said, flush=True)
    print(dict(counts))
    return any(outcome.isupper() for outcome in counts)


if __name__ == "__main__":
    sys.exit(main())
