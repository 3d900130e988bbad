"""Runs that no process drives, made by the simulator, and the `segue` command in this process."""

import json
from typing import NamedTuple

from msgspec.structs import replace
from typer.testing import CliRunner

from segue.actors.errors import SegueError
from segue.actors.store.folder import RunFolder
from segue.actors.trace.format import line_of
from segue.cli.app import build


class Said(NamedTuple):
    exit: int
    stdout: str
    stderr: str

    @property
    def json(self):
        return json.loads(self.stdout)


def segue(*words, exit=0, stdin=None):
    result = CliRunner().invoke(build(words[0]), list(map(str, words)), input=stdin)
    said = Said(result.exit_code, result.stdout, result.stderr)
    if isinstance(result.exception, SegueError):
        said = Said(2, said.stdout, f"{said.stderr}{result.exception}")
    elif result.exception and not isinstance(result.exception, SystemExit):
        raise result.exception
    assert exit in (None, said.exit), said
    return said


def saved(simulation, repository):
    """The simulation so far, as a real run of this repository under SEGUE_HOME."""
    header = simulation.driver.header
    folder = RunFolder.named(header.environment.run)
    environment = replace(
        header.environment, folder=str(folder.path), repository=str(repository), simulated=False
    )
    folder.path.mkdir(parents=True, exist_ok=True)
    (repository / ".git").mkdir(exist_ok=True)
    steps = bytes(simulation.driver.disk).partition(b"\n")[2]
    folder.trace.write_bytes(line_of(replace(header, environment=environment)) + steps)
    return folder
