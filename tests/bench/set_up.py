"""The plan of `make.py` with a real `npm ci` as set-up, with and without `inputs` and `outputs`.

The packages are fetched once, before the timing, so each `npm ci` is as quick as it can be. Every run begins
with an empty store.
"""

import json
import shutil
import subprocess
import tempfile
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial
from pathlib import Path
from statistics import median

from support.project import Project

from .make import level_overheads_s, run_plan
from .measuring import Row, in_turn, load

PACKAGES = {
    "date-fns": "3.6.0",
    "esbuild": "0.21.5",
    "eslint": "8.57.0",
    "express": "4.19.2",
    "prettier": "3.3.3",
    "react-dom": "18.3.1",
    "three": "0.167.1",
    "typescript": "5.5.4",
}
BYTES_MIN = 100_000_000
SHARING = {"inputs": ["package-lock.json"], "outputs": ["node_modules"]}


def fetch(folder):
    """Gives the project's files, and the size of what they install."""
    source = folder / "source"
    source.mkdir()
    (source / "package.json").write_text(json.dumps({"name": "shop", "dependencies": PACKAGES}))
    install = ("npm", "install", "--cache", folder / "npm", "--no-audit", "--no-fund")
    install += ("--omit-lockfile-registry-resolved=false",)  # Or `npm ci` must ask the registry.
    subprocess.run(install, cwd=source, check=True, capture_output=True, timeout=600)
    sizes = [path.lstat().st_size for path in (source / "node_modules").rglob("*") if path.is_file()]
    assert sum(sizes) >= BYTES_MIN, sum(sizes)
    files = {name: (source / name).read_text() for name in ("package.json", "package-lock.json")}
    return files | {".gitignore": "node_modules/\n"}, f"{sum(sizes) / 1e6:.0f} MB in {len(sizes):,} files"


def with_npm(folder, files, keys):
    own = Path(tempfile.mkdtemp(dir=folder))
    with closing(Project(own)) as project:
        project.commit(files)
        options = f"--offline --cache {folder}/npm --no-audit --no-fund"
        cost = run_plan(project, setup=[{"run": f"npm ci {options} && echo >>{own}/installs", **keys}])
    workspaces = list(project.home.glob("runs/*/workspaces/*"))
    assert workspaces and all((each / "node_modules/.bin/tsc").exists() for each in workspaces)
    installs = len((own / "installs").read_text())
    with ThreadPoolExecutor(32) as pool:  # One after another, this can take longer than the runs.
        list(pool.map(partial(shutil.rmtree, ignore_errors=True), own.glob("state/runs/*/workspaces/*/*/*")))
    return cost, installs


def measure(folder):
    if not shutil.which("npm"):
        yield "skipped: it needs npm"
        return
    files, size = fetch(folder)
    ours, theirs = in_turn(1, *(partial(with_npm, folder, files, keys) for keys in (SHARING, {})))
    walls_s = (median(cost.wall_s for cost, _ in runs) for runs in (ours, theirs))
    yield Row("wall time", *walls_s, "s", at_most=0.6, note=f"{size}; {load()}")
    for name, runs in (("shared", ours), ("not shared", theirs)):
        cost, installs = runs[-1]
        *levels, rest = level_overheads_s(cost)
        by_level = ", ".join(f"{each:.1f}" for each in levels)
        yield (
            f"{name}: `npm ci` ran {installs}x; {cost.cpu_s:.0f} CPU s; "
            f"overhead {by_level} s by level, {rest:.1f} s to start and to land"
        )
