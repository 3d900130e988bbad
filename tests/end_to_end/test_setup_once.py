"""A set-up with `inputs` and `outputs`, through the command line."""

import pytest

from support.project import tasks_of

pytestmark = pytest.mark.slow


def shared(project, command):
    project.commit({".gitignore": "deps\n.venv\n", "lock": "1\n", "settings": "ok\n"})
    return {"run": f"cat lock >>{project.folder}/runs; {command}", "inputs": "lock", "outputs": "deps"}


def runs(project):
    return (project.folder / "runs").read_text().split()


def test_tasks_reviews_fresh_checkouts_and_the_integration_share_it_until_clean(project):
    setup = [shared(project, "mkdir deps; cp lock deps")]
    project.script(
        {"a": "echo a >a.md; echo spoilt >deps/lock", "c": "echo 2 >lock", "review:b": "echo APPROVED"}
    )
    checks = {"checks": ["cmp lock deps/lock"]}
    tasks = ("a", {"id": "b", "review": "scripted"}, {"id": "c", "after": ["a", "b"]})

    result = project.run(*tasks, setup=setup, defaults=checks, integrate=checks)

    assert (runs(project), len(result["integration"]["landed"]), result["warnings"]) == (["1", "2"], 3, [])
    project.run("d", setup=setup)
    assert "Would empty store" in project.segue("clean").stdout and runs(project) == ["1", "2"]
    assert "Emptied store" in project.segue("clean", "--yes").stdout
    assert "nothing to clean" in project.segue("clean", "--yes").stdout
    project.run("d", setup=setup)
    assert runs(project) == ["1", "2", "1"]


def test_work_that_breaks_it_through_a_file_that_is_no_input_is_not_completed(project):
    setup = [shared(project, "grep -q ok settings && mkdir deps")]
    project.script({"b": "echo bad >settings"})

    result = project.run("a", {"id": "b", "after": "a", "attempts": 1, "checks": "true"}, setup=setup, exit=1)

    assert "Set-up ran again there, since settings changed" in tasks_of(result)["b"]["reason"]


def test_a_virtual_environment_is_made_in_each_workspace_with_one_warning(project):
    setup = [shared(project, "python3 -m venv --without-pip .venv") | {"outputs": ".venv"}]

    result = project.run("a", "b", setup=setup, defaults={"checks": ['grep -qF "$PWD" .venv/bin/activate']})

    [warning] = result["warnings"]
    assert runs(project) == ["1", "1"] and warning["kind"] == "sharing"
    assert ".venv/bin/activate holds the absolute path" in warning["text"]
