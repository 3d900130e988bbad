"""The names that a run gives to its branches, folders and files."""

from ..protocol.repository import EXCHANGE, Place
from ..protocol.values import Setting

FIRST_PORT = 20_000
PORT_RANGES = 1200
"""They end below the ports that the system hands out."""
PORTS_PER_JOB = 10


def branch(run: str, name: str) -> str:
    return f"segue/{run}/{name}"


def base_branch(run: str) -> str:
    return branch(run, "run.base")


def integration_branch(run: str) -> str:
    return branch(run, "integration")


def scratch(setting: Setting, repository: Place, job: str) -> str:
    """Where a job checks out a commit for a moment."""
    if repository.host is None:
        return f"{setting.folder}/scratch/{job}"
    return f"{repository.path}.segue/{setting.run}/{job}"


def exchange_folder(job: str) -> str:
    return f"{EXCHANGE}/{job}"


def findings_file(job: str) -> str:
    return f"{exchange_folder(job)}/findings.md"


def inputs_folder(job: str) -> str:
    return f"{exchange_folder(job)}/inputs"


def saved_refs(run: str, job: str) -> str:
    """Under which a job's commits are kept when no branch holds them."""
    return f"refs/segue/{run}/{job}"


def saved_files(setting: Setting, repository: Place, workspace: str) -> str:
    """Where `clean` moves the files of a workspace that are in no commit."""
    if repository.host is None:
        return f"{setting.folder}/saved/{workspace}"
    return f"{repository.path}.segue/{setting.run}/_saved/{workspace}"
