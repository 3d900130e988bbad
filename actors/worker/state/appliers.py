"""How each event changes a Worker's state."""

from ...protocol import worker_events as e
from ...protocol.appliers import Appliers
from .root import Session, WorkerState

APPLIERS = Appliers[WorkerState]()
APPLIERS.ignore(e.Assigned)
on = APPLIERS.on


@on(e.Revised)
def revised(s: WorkerState, event: e.Revised) -> None:
    s.job, s.site = event.job, event.site


@on(e.Permitted)
def permitted(s: WorkerState, event: e.Permitted) -> None:
    s.permissions = event.permissions


@on(e.OrderHeard)
def order_heard(s: WorkerState, event: e.OrderHeard) -> None:
    s.orders += 1


@on(e.SetAside)
def set_aside(s: WorkerState, event: e.SetAside) -> None:
    s.set_aside = event


@on(e.Moved)
def moved(s: WorkerState, event: e.Moved) -> None:
    s.phase, s.index, s.tries, s.resting = event.phase, event.index, event.tries, event.resting
    s.moves += 1
    if s.session and event.phase == "look" and not event.resting:
        s.session.unseen_hint = False


@on(e.Stalled)
def stalled(s: WorkerState, event: e.Stalled) -> None:
    s.stalled = event.detail if event.stalled else None
    if s.session:
        s.session.counting = False


@on(e.Ended)
def ended(s: WorkerState, event: e.Ended) -> None:
    s.claim_stands = event.claim_stands and not _may_have_moved_on(s)
    s.question = s.settle = s.limited_wall_ms = s.leaving = s.set_aside = None
    s.gate = False
    if s.session:
        s.session.counting, s.session.hint = False, ""


def _may_have_moved_on(s: WorkerState) -> bool:
    """A person who holds a task may give its agent more to do, so its report is read again."""
    return s.held and s.session is not None and s.claim is not None and not s.claim.by_person


@on(e.GateMet)
def gate_met(s: WorkerState, event: e.GateMet) -> None:
    s.advanced = False
    s.gate, s.room = event.history is not None, event.history or s.room
    s.soiled |= s.room.soiled


@on(e.ScriptFailed)
def script_failed(s: WorkerState, event: e.ScriptFailed) -> None:
    s.script_failed = True


@on(e.Soiled)
def soiled(s: WorkerState, event: e.Soiled) -> None:
    s.soiled = True


@on(e.StartChosen)
def start_chosen(s: WorkerState, event: e.StartChosen) -> None:
    s.start = event.commit


@on(e.WorkspaceFound)
def workspace_found(s: WorkerState, event: e.WorkspaceFound) -> None:
    s.workspace, s.made = event.workspace, event.made


@on(e.WorkspaceConfirmed)
def workspace_confirmed(s: WorkerState, event: e.WorkspaceConfirmed) -> None:
    s.start, s.branch, s.confirmed = event.commit, event.branch, True
    s.advanced = s.made and s.gate and not s.restoring


@on(e.WorkspaceDropped)
def workspace_dropped(s: WorkerState, event: e.WorkspaceDropped) -> None:
    assert s.workspace is not None
    s.dropped.append(s.workspace)
    s.workspace = None


@on(e.WorkspaceLost)
def workspace_lost(s: WorkerState, event: e.WorkspaceLost) -> None:
    s.workspace, s.session, s.restoring, s.renewing = None, None, True, True
    s.prepared = s.confirmed = s.claim_stands = False
    s.enclosed = 0


@on(e.Unprepared)
def unprepared(s: WorkerState, event: e.Unprepared) -> None:
    s.prepared, s.renewing = False, True


@on(e.Prepared)
def prepared(s: WorkerState, event: e.Prepared) -> None:
    s.prepared, s.renewing, s.furnishing = True, False, s.job.task.furnishing


@on(e.Waiting)
def waiting(s: WorkerState, event: e.Waiting) -> None:
    s.waiting_ms = event.since_ms


@on(e.LaunchIntended)
def launch_intended(s: WorkerState, event: e.LaunchIntended) -> None:
    s.launches += 1
    s.token, s.known_terminals, s.told = event.token, event.existing, s.enclosed


@on(e.LaunchAbandoned)
def launch_abandoned(s: WorkerState, event: e.LaunchAbandoned) -> None:
    s.abandoned += (event.token,)
    s.abandoned_ms = event.at_ms


@on(e.TerminalsListed)
def terminals_listed(s: WorkerState, event: e.TerminalsListed) -> None:
    s.strangers, s.listed_ms = event.strangers, event.at_ms


@on(e.Launched)
def launched(s: WorkerState, event: e.Launched) -> None:
    at = event.at_ms
    s.session = Session(event.terminal, at, at, at, at, at, event.at_wall_ms)
    s.known_terminals += (event.terminal,)
    s.leaving, s.audited = None, False
    s.agent, s.activity, s.interrupted_ms, s.nudges = event.agent, "", None, 0


@on(e.AgentLeaving)
def agent_leaving(s: WorkerState, event: e.AgentLeaving) -> None:
    s.leaving = event
    s.agent = event.successor or s.agent
    s.free_launches += event.free


@on(e.AgentGone)
def agent_gone(s: WorkerState, event: e.AgentGone) -> None:
    s.session = s.leaving = s.settle = None


@on(e.Looked)
def looked(s: WorkerState, event: e.Looked) -> None:
    talk = s.talk
    if event.digest != talk.digest:
        talk.digest, talk.changed_ms = event.digest, event.at_ms
        talk.scrolled = talk.suspected = False
        talk.presses = 0
    if event.state != talk.state:
        talk.state, talk.since_ms = event.state, event.at_ms
    talk.looked_ms, talk.counting, s.worked_ms = event.at_ms, event.counting, event.worked_ms
    if event.activity is not None:
        s.activity = event.activity


@on(e.Hinted)
def hinted(s: WorkerState, event: e.Hinted) -> None:
    s.talk.hint, s.talk.unseen_hint = event.word, event.word != "working"
    if event.word == "commit":
        s.talk.committed_ms = event.at_ms


@on(e.Scrolled)
def scrolled(s: WorkerState, event: e.Scrolled) -> None:
    s.talk.scrolled = True


@on(e.Suspected)
def suspected(s: WorkerState, event: e.Suspected) -> None:
    s.talk.suspected = True


@on(e.Interrupted)
def interrupted(s: WorkerState, event: e.Interrupted) -> None:
    s.interrupted_ms = event.at_ms


@on(e.Noted)
def noted(s: WorkerState, event: e.Noted) -> None:
    plain = s.enclosed == len(s.notes) and not event.note.details and not event.note.findings
    s.notes.append(event.note)
    s.enclosed += plain
    if event.cause in ("reminder", "error"):
        s.nudges += 1
    elif not event.note.reminder:
        s.nudges = 0


@on(e.Enclosed)
def enclosed(s: WorkerState, event: e.Enclosed) -> None:
    s.enclosed = event.notes


@on(e.Typed)
def typed(s: WorkerState, event: e.Typed) -> None:
    talk = s.talk
    if event.turn == talk.turn:
        talk.retypes += 1
    else:
        talk.retypes, s.told = 0, s.enclosed
    if event.floor != talk.floor:
        talk.echoed, talk.old_reports, talk.old_mark = False, event.reports, event.mark
    talk.turn, talk.floor, talk.typed, talk.delivery = event.turn, event.floor, event, "typing"
    talk.stirred_ms, talk.turn_wall_ms, talk.scrolled = event.at_ms, event.at_wall_ms, False


@on(e.Sent)
def sent(s: WorkerState, event: e.Sent) -> None:
    s.talk.delivery = "taken" if event.outcome == "echoed" else event.outcome
    s.talk.echoed |= event.outcome == "echoed"


@on(e.Pressed)
def pressed(s: WorkerState, event: e.Pressed) -> None:
    talk = s.talk
    same = talk.pressed is not None and talk.pressed.subject == event.subject
    talk.presses = talk.presses + 1 if same else 1
    talk.pressed, talk.stirred_ms = event, event.at_ms


@on(e.PressLost)
def press_lost(s: WorkerState, event: e.PressLost) -> None:
    s.talk.pressed = None


@on(e.Reported)
def reported(s: WorkerState, event: e.Reported) -> None:
    s.claim, s.collections = event.claim, 0
    if not event.claim.by_person:
        s.told = len(s.notes)


@on(e.Asked)
def asked(s: WorkerState, event: e.Asked) -> None:
    s.question = event.question


@on(e.SlotMoved)
def slot_moved(s: WorkerState, event: e.SlotMoved) -> None:
    s.slot = event.slot


@on(e.Limited)
def limited(s: WorkerState, event: e.Limited) -> None:
    s.limited_wall_ms = event.until_wall_ms


@on(e.Ordered)
def ordered(s: WorkerState, event: e.Ordered) -> None:
    s.stop |= bool(event.stop)
    s.ordered_claim = event.claim or s.ordered_claim
    s.settle = event.settle or s.settle
    if event.held is not None:
        s.held = event.held
        s.claim_stands &= not _may_have_moved_on(s)
        if s.session:
            s.session.counting = False


@on(e.Obeyed)
def obeyed(s: WorkerState, event: e.Obeyed) -> None:
    match event.order:
        case "stop":
            s.stop = False
        case "claim":
            s.ordered_claim = None
        case "settle":
            s.settle = None


@on(e.ClaimDropped)
def claim_dropped(s: WorkerState, event: e.ClaimDropped) -> None:
    s.ordered_claim = None
    s.claim_stands &= s.claim is None or not s.claim.by_person


@on(e.AttemptBegun)
def attempt_begun(s: WorkerState, event: e.AttemptBegun) -> None:
    s.worked_ms = s.nudges = s.free_launches = s.reruns = s.collections = 0
    s.interrupted_ms = s.fault = None
    s.slot, s.stop, s.audited = "seated", False, not s.launches


@on(e.Gathered)
def gathered(s: WorkerState, event: e.Gathered) -> None:
    s.commit, s.files = event.commit, tuple(dict.fromkeys((*event.files, *event.uncommitted)))
    s.checks, s.reruns, s.findings, s.diff, s.published = (), 0, None, None, False
    s.collections += 1


@on(e.Attributed)
def attributed(s: WorkerState, event: e.Attributed) -> None:
    s.attributed = event.paths


@on(e.OwnerNamed)
def owner_named(s: WorkerState, event: e.OwnerNamed) -> None:
    s.owners |= dict.fromkeys(event.paths, event.workers)


@on(e.Audited)
def audited(s: WorkerState, event: e.Audited) -> None:
    s.saved, s.audited = event.saved, True


@on(e.Checked)
def checked(s: WorkerState, event: e.Checked) -> None:
    s.reruns = s.reruns + 1 if event.again else 0
    if not event.again and not event.setup:
        s.checks += (event.result,)


@on(e.Stored)
def stored(s: WorkerState, event: e.Stored) -> None:
    s.findings = event.findings or s.findings
    s.diff = event.diff or s.diff
    s.published |= event.published


@on(e.Concluded)
def concluded(s: WorkerState, event: e.Concluded) -> None:
    s.fault = event.fault
    s.hook_refusals += event.fault.kind == "hook"
