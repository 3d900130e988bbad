"""The small repository that `segue demo` works in."""

import json
import os
import shlex
import shutil
import sys
import tempfile
from importlib.resources import files
from pathlib import Path

from ...actors.errors import SegueError
from ...actors.git.user_checkout import git
from ...actors.store.folder import disk_error

PLAN = "plan.toml"

_AGENT = "scripted_agent.py"
_CONFIG = {
    "user.name": "segue demo",
    "user.email": "segue@localhost",
    "commit.gpgSign": "false",
    "core.autocrlf": "false",
    "core.hooksPath": os.devnull,
    "core.excludesFile": os.devnull,
}
"""The user's own git settings are for their own repositories."""
_SHIPPING_TEST = """\
import unittest

from shop.shipping import shipping


class TestShipping(unittest.TestCase):
    def test_a_small_order_pays(self):
        self.assertEqual(shipping(900), 499)
"""


def make_project() -> Path:
    # In a git hook these name the user's repository, and would lead git there.
    for name in (git(Path("/"), "rev-parse", "--local-env-vars") or "").split():
        os.environ.pop(name, None)
    try:
        root = Path(tempfile.mkdtemp(prefix="segue-demo-")).resolve()
        for name, text in _contents().items():
            (root / name).parent.mkdir(exist_ok=True)
            (root / name).write_text(text, "utf-8")
    except OSError as error:
        raise disk_error(error, Path(tempfile.gettempdir())) from None
    for words in (
        ("init", "-q", "--template="),
        ("symbolic-ref", "HEAD", "refs/heads/main"),
        *(("config", *setting) for setting in _CONFIG.items()),
        ("add", "-A"),
        ("commit", "-q", "-m", "Start a shop"),
    ):
        if git(root, *words) is None:
            shutil.rmtree(root, ignore_errors=True)
            problem = f"`git {shlex.join(words)}` failed in the demo's new repository."
            raise SegueError(problem, "Check that git works. `segue demo --offline` needs none.")
    return root


def _contents() -> dict[str, str]:
    data = files("segue.cli.demo") / "data"
    plan = (data / "demo_plan.toml").read_text("utf-8").replace("AGENT", _AGENT)
    return {
        PLAN: plan.replace('"PYTHON"', json.dumps(sys.executable, ensure_ascii=False)),
        _AGENT: (data / "demo_agent.py").read_text("utf-8"),
        "test.sh": f'exec {shlex.quote(sys.executable)} -B -E -m unittest "$@"\n',
        "shop/__init__.py": "",
        "shop/shipping.py": "def shipping(cents):\n    return 499\n",
        "tests/__init__.py": "",
        "tests/test_shipping.py": _SHIPPING_TEST,
    }
