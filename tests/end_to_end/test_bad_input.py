"""Each gets one message with the way out, and leaves nothing behind."""

import os
import shutil

import pytest

LOGGED_OUT = """
case "$*" in
  schema*) echo 'Error: Unknown command: schema' >&2; exit 1 ;;
  --help) printf 'Commands:\\n  workspaces  x\\n  terminals  x\\n  agents  x\\n' ;;
  'terminals --help') printf 'Commands:\\n  list  x\\n  read  x\\n  send  x\\n  close  x\\n' ;;
  *--help) echo 'Commands:' ;;
  *) printf 'Error: Not logged in\\nHint: Run: superset auth login\\n' >&2; exit 1 ;;
esac
"""
APACHE = """
printf 'Usage: superset [OPTIONS] COMMAND [ARGS]...\\n\\nError: No such command "%s".\\n' "$1" >&2; exit 2
"""


def refusal(project, plan, **options):
    said = project.segue("run", plan, "--no-wait", exit=2, **options).stderr
    assert project.git("branch", "--format=%(refname:short)") == "main"
    assert (project.traces(), project.agent_log()) == ([], [])
    return " ".join(said.split())


def only_on_path(project, **scripts):
    """A PATH with the system's programs and these, so that no agent of the machine's owner is found."""
    folder = project.folder / "bin"
    folder.mkdir()
    for name in ("git", "tmux"):
        (folder / name).symlink_to(shutil.which(name))
    for name, text in scripts.items():
        (folder / name).write_text(f"#!/bin/sh\n{text}")
        (folder / name).chmod(0o755)
    project.env["PATH"] = str(folder) + (os.pathsep + os.defpath if scripts else "")


def test_no_repository(project):
    project.env["GIT_CEILING_DIRECTORIES"] = str(project.folder.parent)
    said = refusal(project, project.plan("a"), cwd=project.folder)
    assert "git repository" in said and "git init" in said


def test_a_missing_agent_program(project):
    only_on_path(project)
    said = refusal(project, project.plan("a", {"id": "b", "agent": "codex", "after": ["a"]}))
    assert "codex is not installed" in said and "npm install -g @openai/codex" in said


@pytest.mark.parametrize(
    ("script", "words"),
    [
        (LOGGED_OUT, ("Not logged in", "superset auth login")),
        (APACHE, ("Apache Superset", "--backend local")),
    ],
    ids=["logged-out", "apache"],
)
def test_a_superset_that_cannot_serve(project, script, words):
    only_on_path(project, superset=script)
    plan = project.folder / "plan.toml"
    plan.write_text('backend = "superset"\n[[tasks]]\nid = "a"\nobjective = "Do it."\n')
    said = refusal(project, plan)
    assert all(word in said for word in words), said
