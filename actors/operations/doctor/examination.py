"""Finds out whether a run could start: on this machine, and, given a plan, with what that plan names."""

import os
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Literal, TypeVar

import msgspec

from ...engine.ledger import Ledger
from ...errors import SegueError
from ...git.user_checkout import Checkout, git
from ...hosts import matching
from ...plan.advice import warnings
from ...plan.model import THIS_MACHINE, Agent, Plan
from ...plan.rules import check_for_local
from ...protocol.effects import Operate
from ...protocol.failure import Failure
from ...protocol.repository import Place, Resolve
from ...protocol.values import Header, RunEnvironment
from ...runtime.ports import MachinePorts
from ...runtime.sync_sessions import SyncSessions
from ...trace.format import FORMAT
from ...version import VERSION
from ..account import GET_SUPERSET
from ..run import misled_checks, preflight
from . import machine_checks, superset_checks
from .command_checks import CommandChecks, TriedCommand, scratch_ports
from .machine_checks import Finding

Value = TypeVar("Value")
Backend = Literal["superset", "local"]


class Diagnosis(msgspec.Struct):
    ok: bool = True
    backend: Backend = "local"
    findings: list[Finding] = []
    commands: list[TriedCommand] = []


class Doctor:
    """`tell` hears each result as it comes, and `may_update` asks for consent."""

    def __init__(
        self, tell: Callable[[Finding | TriedCommand], None], may_update: Callable[[str], bool]
    ) -> None:
        self._tell = tell
        self._may_update = may_update
        self._diagnosis = Diagnosis()

    def examine(self, directory: Path, plan: Plan | None, wanted: str) -> Diagnosis:
        """`wanted` is a backend, or "auto"."""
        self._note(has_git := machine_checks.examine_git())
        checkout, base = None, ""
        if has_git.status == "ok":
            finding, checkout, base = machine_checks.examine_repository(directory, plan and plan.base)
            self._note(finding if plan else finding.at_most("warning"))
        self._note(machine_checks.examine_state_folder())
        program, superset = self._examine_backend(plan, wanted)
        environment = checkout and _environment(checkout, base, self._diagnosis.backend, program, plan)
        if plan is None:
            if superset is not None:
                self._note_all(superset_checks.examine_this_host(*superset, environment))
            if self._diagnosis.backend == "local":
                self._note_all(machine_checks.examine_programs())
        elif checkout is not None and environment is not None:
            self._examine_plan(Ledger(Header(FORMAT, VERSION, 0, environment, plan)), checkout, superset)
        return self._diagnosis

    def _note(self, result: Finding | TriedCommand) -> None:
        if isinstance(result, Finding):
            self._diagnosis.findings.append(result)
        else:
            self._diagnosis.commands.append(result)
        self._diagnosis.ok &= result.status != "problem"
        self._tell(result)

    def _note_all(self, findings: Iterable[Finding]) -> None:
        for finding in findings:
            self._note(finding)

    def _follow(self, examination: Generator[Finding, None, Value]) -> Value:
        while True:
            try:
                self._note(next(examination))
            except StopIteration as end:
                return end.value

    def _examine_backend(self, plan: Plan | None, wanted: str) -> tuple[str, tuple[SyncSessions, str] | None]:
        if wanted == "auto" and plan and any(name in plan.agents for name in preflight.agents_of(plan)):
            wanted = "local"
        program, imposter = (None, "") if wanted == "local" else preflight.find_superset()
        backend = self._diagnosis.backend = "superset" if program or wanted == "superset" else "local"
        tmux = machine_checks.examine_tmux()
        self._note(tmux if backend == "local" else tmux.at_most("note"))
        if program is not None:
            return program, self._follow(superset_checks.examine_superset(program, self._may_update))
        if wanted != "local":
            missing = Finding("superset", "problem", "Superset's CLI is not on PATH.", GET_SUPERSET)
            finding = Finding("superset", "problem", imposter) if imposter else missing
            self._note(finding if backend == "superset" else finding.at_most("note"))
        return "", None

    def _examine_plan(
        self, ledger: Ledger, checkout: Checkout, superset: tuple[SyncSessions, str] | None
    ) -> None:
        plan, environment = ledger.header.plan, ledger.header.environment
        self._note_all(Finding("plan", "warning", text) for text in warnings(plan))
        self._note_all(Finding.of("checks", error) for error in misled_checks.problems(plan, checkout))
        places: dict[str, Place] = {}
        if environment.backend == "local":
            self._examine_local_agents(ledger, checkout)
        elif superset is not None:
            for need in ledger.overview.host_needs:
                guarded = plan.permissions is not None
                finding, place = superset_checks.examine_host(*superset, need, environment, guarded)
                self._note(finding)
                places |= {need.name: place} if place else {}
        if plan.remote is not None and git(checkout.root, "remote", "get-url", "--", plan.remote) is None:
            text = f"This repository has no git remote {plan.remote}."
            self._note(
                Finding("remote", "problem", text, "Add it with `git remote add`, or correct `remote`.")
            )
        try:
            with scratch_ports(ledger, superset[0].features if superset else ()) as (folder, ports):
                places = {name: at for name, at in places.items() if self._has_base(ports, ledger, name, at)}
                places.setdefault(THIS_MACHINE, Place(environment.repository))
                CommandChecks(folder, ports, environment.base, places).run(plan, self._note)
        except SegueError as error:
            self._note(Finding.of("checks", error))

    def _examine_local_agents(self, ledger: Ledger, checkout: Checkout) -> None:
        plan = ledger.header.plan
        try:
            check_for_local(plan)
            matching.local_agents(ledger.overview.host_needs[0], plan.agents, plan.permissions is not None)
        except SegueError as error:
            self._note(Finding.of("plan", error))
            return
        for name in preflight.agents_of(plan):
            config = plan.agents.get(name) or Agent(like=name)
            error = preflight.missing_program(name, config, checkout, ledger.header.environment.base)
            self._note(
                Finding.of("agents", error) if error else Finding("agents", "ok", f"{name} is installed")
            )

    def _has_base(self, ports: MachinePorts, ledger: Ledger, name: str, place: Place) -> bool:
        base, remote = ledger.header.environment.base, ledger.header.plan.remote
        found = ports.operate(Operate("", place, Resolve(base)))
        if not isinstance(found, Failure):
            return True
        subject, instead = f"host {name or 'local'}", "Its commands are tried on this machine instead."
        if found.kind != "refused":
            self._note(Finding(subject, "problem", f"git cannot be run there: {found.detail}", instead))
        elif remote is None:
            fix = 'Push the base and fetch it there, or add remote = "origin" to the plan.'
            self._note(Finding(subject, "problem", f"It does not have the base, {base[:10]}.", fix))
        else:
            self._note(Finding(subject, "note", f"A run will send it the base through {remote}. {instead}"))
        return False


def _environment(
    checkout: Checkout, base: str, backend: Backend, program: str, plan: Plan | None
) -> RunEnvironment:
    return RunEnvironment(
        "doctor",
        str(checkout.main),
        base,
        backend,
        program,
        "",
        checkout="" if checkout.root == checkout.main else str(checkout.root),
        origin=git(checkout.root, "remote", "get-url", "--", (plan and plan.remote) or "origin"),
        current_workspace=os.getenv("PARADEV_WORKSPACE_ID") or os.getenv("SUPERSET_WORKSPACE_ID") or None,
    )
