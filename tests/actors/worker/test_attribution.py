import pytest

from segue.actors.plan.model import Task
from segue.actors.protocol.reports import Report
from segue.actors.protocol.repository import Collected
from segue.actors.protocol.values import Claim, Job, Source
from segue.actors.worker.verify.attribution import attribute


@pytest.mark.parametrize(
    ("scope", "reported", "users", "workers", "doubtful"),
    [
        ((), ("src/a.py (new)",), (), "src/a.py", "notes.md"),
        ((), ("`src/*`", "./notes.md"), (), "src/a.py notes.md", ""),
        ((), (), (), "src/a.py", "notes.md"),
        (("**",), (), (), "src/a.py notes.md", ""),
        (("src",), (), (), "src/a.py", "notes.md"),
        (("src",), ("src/a.py", "notes.md"), (), "src/a.py notes.md", ""),
        (("src",), (), ("notes.md",), "src/a.py", ""),
        ((), ("src/a.py",), ("src/a.py", "notes.md"), "", "src/a.py"),
    ],
)
def test_a_change_is_the_workers_only_on_evidence(scope, reported, users, workers, doubtful):
    job = Job("a", "work", Task("a", "Mend src/a.py.", "claude", 1, 1, files=scope), Source("c", "b"))
    work = Collected("c", uncommitted=("src/a.py", "notes.md"), users=users)

    found = attribute(job, Claim(Report("done", files=reported)), work, {})

    assert (list(found.workers), list(found.doubtful)) == (workers.split(), doubtful.split())


@pytest.mark.parametrize(
    "reported", ["docs/README.md", "/home/dev/shop/docs/README.md", "shop/docs/README.md"]
)
def test_a_reported_file_does_not_claim_its_namesake_in_a_folder_above(reported):
    job = Job("a", "work", Task("a", "Mend the docs.", "claude", 1, 1), Source("c", "b"))
    work = Collected("c", uncommitted=("README.md", "docs/README.md"))

    found = attribute(job, Claim(Report("done", files=(reported,))), work, {})

    assert (found.workers, found.doubtful) == (("docs/README.md",), ("README.md",))
