"""The names that a run gives to its branches, folders and files."""

from collections.abc import Container

from ..plan.names import hashed, slug
from .repository import EXCHANGE, Place
from .values import RunEnvironment

FIRST_PORT = 20_000
PORT_RANGES = 1200
"""They end below the ports that the system hands out."""
PORTS_PER_JOB = 10
_INTEGRATION = "integration"
FINDINGS = "findings.md"
EXPORTS = "segue-environment/exports"
"""In a checkout's git directory: the variables that lead commands to that checkout, and not the user's."""
READ_EXPORTS = (
    f'if [ -f .git ] && IFS= read -r segue_link <.git && segue_link="${{segue_link#gitdir: }}/{EXPORTS}" && '
    '[ -f "$segue_link" ]; then . "$segue_link"; fi'
)


def author_job(task: str) -> str:
    """It names the task's branch and folders. segue's other names are no slugs: `run.base`, `_merge1`."""
    return hashed(task) if task == _INTEGRATION else slug(task)


def follow_up_job(task: str | None, number: int) -> str:
    """None is the integration branch."""
    return f"{_INTEGRATION if task is None else author_job(task)}.followup{number}"


def branch(run: str, name: str) -> str:
    return f"segue/{run}/{name}"


def base_branch(run: str) -> str:
    return branch(run, "run.base")


def integration_branch(run: str, jobs: Container[str] = ()) -> str:
    """In a run that an older segue began, a task's job may have taken the usual name."""
    return branch(run, f"run.{_INTEGRATION}" if _INTEGRATION in jobs else _INTEGRATION)


def scratch(environment: RunEnvironment, repository: Place, job: str) -> str:
    """Where a job checks out a commit for a moment."""
    if repository.host is None:
        return f"{environment.folder}/scratch/{job}"
    return f"{repository.path}.segue/{environment.run}/{job}"


def setup_store(environment: RunEnvironment, repository: Place) -> str:
    """Where the outputs of set-up are kept. It outlives the run: on this machine it lies beside `runs`."""
    if repository.host is None:
        return f"{environment.folder.rsplit('/', 2)[0]}/setup"
    return f"{repository.path}.segue/_setup"


def launches_folder(environment: RunEnvironment) -> str:
    """On the local backend, each launch has a folder here, named by its token."""
    return f"{environment.folder}/terminals"


def stored(run_folder: str, digest: str) -> str:
    return f"{run_folder}/store/{digest}"


def exchange_folder(job: str) -> str:
    return f"{EXCHANGE}/{job}"


def findings_file(job: str) -> str:
    return f"{exchange_folder(job)}/{FINDINGS}"


def items_file(job: str, run: str | None = None) -> str:
    """`run` is for a workspace that an earlier run may have left a list in."""
    return f"{exchange_folder(job)}/items{f'-{run}' if run else ''}.txt"


def inputs_folder(job: str) -> str:
    return f"{exchange_folder(job)}/inputs"


def saved_refs(run: str, job: str) -> str:
    """Under which a job's commits are kept when no branch holds them."""
    return f"refs/segue/{run}/{job}"


def saved_files(environment: RunEnvironment, repository: Place, workspace: str) -> str:
    """Where `clean` moves the files of a workspace that are in no commit."""
    if repository.host is None:
        return f"{environment.folder}/saved/{workspace}"
    return f"{repository.path}.segue/{environment.run}/_saved/{workspace}"


def merges_ref(run: str) -> str:
    """Keeps the checked merges, of which a linear integration branch is a view."""
    return f"refs/segue/{run}/run.merges"


def merged_ref(run: str, branch: str) -> str:
    """Keeps the commits of a branch that `clean` has deleted, when only their content was merged."""
    return f"refs/segue/{run}/run.merged/{branch.rpartition('/')[2]}"
