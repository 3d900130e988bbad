"""Commands see the checkout that they run in, whatever the user's environment leads to."""

import os
import shutil
import subprocess
import sys

import pytest

from segue.actors.protocol import repository as port
from support.git import Project, write

FILES = {
    ".gitignore": ".venv\nnode_modules\n_version.py\n*.egg-info\nbuild\nbin/built\n",
    "src/shop/__init__.py": "WHOSE = 'user'\n",
    "src/shop/old.py": "",
    "bin/tool": "echo user\n",
    "package.json": "{}",
    "lib/index.js": "module.exports = 'user'\n",
}
WORK = {
    "src/shop/__init__.py": "WHOSE = 'worker'\n",
    "src/shop/new.py": "",
    "bin/tool": "#!/bin/sh\necho worker\n",
    "lib/index.js": "module.exports = 'worker'\n",
}
FINDER = """
import sys
from importlib.util import spec_from_file_location
class Finder:
    def find_spec(name, path=None, target=None):
        if name in ("shop", "shop.old"):
            return spec_from_file_location(name, "ROOT/src/shop/" + (name[5:] or "__init__") + ".py")
sys.meta_path.append(Finder)
"""
WHOSE = "python -c 'import shop.new, shop._version; print(shop.WHOSE)'"
needs_node = pytest.mark.skipif(not shutil.which("node"), reason="needs node")


@pytest.fixture
def project(tmp_path, processes):
    (tmp_path / "it's here").mkdir()
    return Project(tmp_path / "it's here", processes, FILES)


@pytest.fixture
def site(project, monkeypatch):
    """The site-packages of an activated .venv in the user's checkout."""
    venv = project.root / ".venv"
    subprocess.run((sys.executable, "-m", "venv", "--without-pip", venv), check=True)
    monkeypatch.setenv("PATH", f"{venv}/bin:{os.environ['PATH']}")
    write(project.root, {"src/shop/_version.py": ""})
    return next(venv.glob("lib/*/site-packages"))


def worked_in(project, name="task"):
    path = project.workspace(name)
    write(path, WORK)
    (path / "src/shop/old.py").unlink()
    (path / "bin/tool").chmod(0o755)
    return path


def said(project, path, command):
    return project.run(path, command).output.strip()


@pytest.mark.parametrize("install", ["pth", "finder", "link", "variable"])
def test_python_imports_the_work_and_takes_only_built_modules_from_the_user(
    project, site, monkeypatch, install
):
    match install:
        case "pth":
            (site / "shop.pth").write_text(f"{project.root}/src\n")
        case "finder":
            write(site, {"shop.pth": "import _shop\n", "_shop.py": FINDER.replace("ROOT", str(project.root))})
        case "link":
            (site / "shop").symlink_to(project.root / "src/shop")
        case "variable":
            monkeypatch.setenv("PYTHONPATH", f"{project.root}/src")
    write(project.root, {"src/shop/uncommitted.py": ""})
    path = worked_in(project)

    assert said(project, path, WHOSE) == "worker"
    for module in ("shop.old", "shop.uncommitted"):
        assert f"No module named '{module}'" in said(project, path, f"python -c 'import {module}'")
    assert said(project, project.root, "python -c 'import shop; print(shop.WHOSE)'") == "user"


def test_a_command_that_sets_pythonpath_anew_still_sees_the_work(project, site):
    (site / "shop.pth").write_text(f"{project.root}/src\n")

    assert said(project, worked_in(project), f"PYTHONPATH=tests {WHOSE}") == "worker"


def test_an_egg_links_metadata_and_the_users_own_sitecustomize_still_serve(project, site):
    write(site, {"easy-install.pth": f"{project.root}/src\n", "extra/sitecustomize.py": "print('own')"})
    write(project.root, {"src/shop.egg-info/PKG-INFO": "Name: shop\nVersion: 7\n"})
    version = "python -c 'from importlib.metadata import version; print(version(\"shop\"))'"

    assert said(project, worked_in(project), f'PYTHONPATH="$PYTHONPATH:{site}/extra" {version}') == "own\n7"


def test_an_install_from_another_checkout_of_the_run_leads_here_even_once_that_is_gone(project, site):
    (site / "shop.pth").write_text(f"{project.folder}/scratch/other/src\n")
    command = "python -c 'import shop; print(shop.WHOSE)'"

    assert said(project, worked_in(project), command) == "worker"


def test_a_python_that_nothing_misleads_is_left_as_it_is(project, site):
    command = "python -c 'import sys; print(sys.path, len(sys.meta_path))'"

    assert said(project, worked_in(project), command) == said(project, project.root, command)


def test_programs_are_the_workers_and_built_ones_stay_in_reach(project, monkeypatch):
    write(project.root, {"bin/built": "#!/bin/sh\necho built\n"})
    (project.root / "bin/built").chmod(0o755)
    (prefix := project.folder / "prefix").mkdir()
    (prefix / "linked").symlink_to(project.root / "bin/tool")
    monkeypatch.setenv("PATH", f"{project.root}/bin:{prefix}:{os.environ['PATH']}")

    assert said(project, worked_in(project), "tool; linked; built").split() == ["worker", "worker", "built"]


@needs_node
@pytest.mark.parametrize("way", ["variable", "linked in set-up", "shared by set-up"])
def test_a_linked_package_is_the_workers(project, monkeypatch, way):
    modules = project.root / "node_modules"
    write(modules, {"other/index.js": "module.exports = 'other'", "@shop/.keep": ""})
    (modules / "@shop/lib").symlink_to("../../lib")
    path = worked_in(project)
    if way == "variable":
        monkeypatch.setenv("NODE_PATH", str(modules))
    else:
        setup = f'ln -s "{modules}" .'
        if way == "linked in set-up":
            setup = f'mkdir -p node_modules/@shop && cd node_modules && ln -s "{modules}/other" . '
            setup += f'&& ln -s "{modules}/@shop/lib" @shop'
        assert project.run(path, setup, "setup") == port.Ran(0)

    assert said(project, path, """node -p 'require("@shop/lib") + require("other")'""") == "workerother"
    assert os.readlink(modules / "@shop/lib") == "../../lib"
