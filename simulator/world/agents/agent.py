"""A scripted agent's life: a chain of steps in virtual time.

A turn goes: thinking, any requests for permission, the edits and perhaps a commit, a pause, half of the
closing words, all of them. One step at most is pending, and an interrupt or a death cancels it.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from .. import facts
from ..context import MINUTE_MS, SECOND_MS, WorldContext, draw
from ..terminal import PROMPT, EndCause, Terminal
from . import frames, stops
from .assignment import Assignment, follow_up_in, turn_in
from .console import Console, Dialog
from .frames import Program, View
from .requests import KINDS, LINK, Request, request_of
from .turn_outcome import TurnOutcome, closing_words, draw_outcome, oddly_laid_out
from .usage import UsageRecord
from .work import Work

_START_MS = (500, 2500)
_STREAM_MS = (200, 1500)
_BACKGROUND_MS = (5 * SECOND_MS, 15 * MINUTE_MS)
_SLOW_REPLY_MS = (15_000, 100_000)
_RUNAWAY_GAP_MS = 5000

Step = Callable[[], None]


class _Habits(NamedTuple):
    """Drawn at the launch, and kept for life."""

    asks_permission: bool
    commits: bool
    states_turn: bool
    lays_out_oddly: bool


@dataclass
class _Progress:
    turn: int
    """The number that segue gave the latest turn."""
    turns_taken: int = 0
    has_worked: bool = False
    last_report: tuple[int, str] | None = None
    """Its turn and its words, if they state that turn. A resumed session may have other habits."""
    context_is_full: bool = False
    has_server: bool = False


class Agent(Console):
    def __init__(
        self,
        context: WorldContext,
        terminal: Terminal,
        job: Assignment,
        program: Program,
        work: Work,
        asks: bool,
    ) -> None:
        super().__init__(context, terminal, job, program, work.path)
        self._work = work
        self._dice = context.dice(f"agent:{job.subject}")
        self._habits = _Habits(
            asks_permission=asks and program != "plain",
            commits=self._dice.random() >= context.options.never_commits_share,
            states_turn=(states_turn := not context.strikes("no-turn-line", job.subject)),
            lays_out_oddly=states_turn and context.strikes("odd-layout", job.subject),
        )
        self._prompt = ""
        self._progress = _Progress(job.turn)
        self._request: Request | None = None
        self._pending = 0
        self._ended = False
        self._usage = UsageRecord(context, terminal.id, job.subject) if context.has_budget else None
        self._unanswered: str | None = None
        """The turn's message, until the model's first reply."""

    def launch(self, prompt: str) -> None:
        self._prompt = prompt
        self._then(self._pause_ms(_START_MS), self._start)

    def resume(self, earlier: "Agent", prompt: str | None) -> None:
        """Without a prompt, it shows the conversation and waits."""
        context = self.context
        if context.strikes("lost-session", self.job.subject):
            self._then(self._pause_ms(_START_MS), lambda: self.end("unresumed"))
            return
        self._blocks = list(earlier._blocks)
        self._progress = replace(earlier._progress, turn=self.job.turn, turns_taken=0, has_server=False)
        if prompt is None:
            self.running, self._progress.turns_taken = True, 1
        elif context.strikes("slow-resume", self.job.subject):
            self._prompt, self.running = prompt, True
            self._then(draw(context.injector.details(), (SECOND_MS, 20 * SECOND_MS)), self._begin)
        else:
            self.launch(prompt)

    def take_turn(self, message: str) -> None:
        if self._progress.turns_taken and (job := follow_up_in(message, self.job)):
            self._follow_up(job)
        self._progress.turn = (
            turn_in(message) if self._progress.turns_taken else None
        ) or self._progress.turn
        self._progress.turns_taken += 1
        self.busy, self._unanswered, self.background = True, message, None
        self.context.facts.append(
            facts.TurnStarted(self.context.now_ms, self.task, self.terminal.id, self._progress.turn)
        )
        self.record("User", message)
        self.show("user", message)
        self.set_view(View("thinking", self.view.draft, commands=int(self._progress.has_server)))
        self.hook("working", "Start")
        if self._habits.asks_permission:
            self._request = self._drawn_request() or self._request
        if self._usage and self.context.strikes("slow-first-reply", self.job.subject):
            self._then(draw(self.context.injector.details(), _SLOW_REPLY_MS), self._think)
        else:
            self._then(self._pause_ms(_START_MS), self._think)

    def _drawn_request(self) -> Request | None:
        context, subject, rules = self.context, self.job.subject, self.context.plan.permissions
        if context.strikes("permission", subject):
            dice = context.injector.details()
            return request_of(dice.choice(KINDS), rules, dice)
        if rules and rules.everyday and context.strikes("everyday-request", subject):
            return request_of("everyday", rules, context.injector.details())
        if rules and rules.everyday and context.strikes("linked-path", subject):
            self._work.link_outside(LINK)
            return request_of("linked", rules, context.injector.details())
        return None

    def _follow_up(self, job: Assignment) -> None:
        """Some agents name the new task in their reports, and some go on with the first."""
        self.job = job._replace(reports_as=self._dice.choice((job.task, job.reports_as)))
        self._work = self._work.for_job(self.job)

    def interrupt(self) -> None:
        if self.background:
            return  # Esc stops nothing in the background.
        if self.busy:
            if self._unanswered and self.program == "claude":
                self.view = self.view._replace(draft=self._unanswered.partition("\n")[0][:60])
            self.show(*frames.INTERRUPTED[self.program])
            self._end_turn(TurnOutcome(report="none"), None)
        elif self.view.resets_at:
            self._pending += 1
            self.set_view(self.view._replace(resets_at=None))

    def answered(self, dialog: Dialog, approved: bool) -> None:
        if dialog.command is None:
            if approved:
                self._begin()
            else:
                self.end("untrusted")
        elif self.background:
            self._then(draw(self._dice, _START_MS), self._subagent_ends)
        elif approved:
            self.hook("working", "Start")
            self._then(draw(self._dice, _START_MS), self._ask_or_work)
        else:
            self.interrupt()

    def end(self, cause: EndCause) -> None:
        if self._ended:
            return
        self._ended = True
        self._pending += 1
        self.running = self.busy = False
        self.dialog = None
        self.context.facts.append(facts.AgentEnded(self.context.now_ms, self.task, self.terminal.id, cause))
        if cause == "untrusted":
            self.terminal.finish_program(1, "It didn't start because this folder isn't trusted.")
            self.hook("exited", None)
        elif cause == "unresumed":
            self.terminal.finish_program(1, "No conversation found with that session ID")

    def _pause_ms(self, span: tuple[int, int]) -> int:
        return 0 if self.context.options.zero_latency else self._length_ms(span)

    def _length_ms(self, span: tuple[int, int], share: float = 0.1) -> int:
        """Never more than a share of the time limit, so that only a fault makes an agent late."""
        return min(draw(self._dice, span), int(self._work.timeout_ms * share))

    def _next(self, step: Step) -> Step:
        """Makes `step` the pending one. What it returns does nothing once another has taken its place."""
        self._pending += 1
        number = self._pending
        return lambda: step() if number == self._pending else None

    def _then(self, delay_ms: int, step: Step) -> None:
        self.context.schedule.after(delay_ms, self._next(step))

    def _start(self) -> None:
        self.running = True
        if self.program == "plain":
            self.terminal.print("scripted agent")
        if self.program != "plain" and self.context.strikes("trust-dialog", self.job.subject):
            self._open(None)
        else:
            self._begin()

    def _begin(self) -> None:
        self.hook("starting", "Attached")
        self.take_turn(self._prompt)

    def _open(self, request: Request | None) -> None:
        command, kind = (request.command, request.kind) if request else (None, "trust")
        self.dialog = Dialog(command)
        self.context.facts.append(
            facts.DialogOpened(self.context.now_ms, self.task, self.terminal.id, command, kind)
        )
        self.terminal.changed()

    def _think(self) -> None:
        if not self._stopped_at_once():
            self._reply()
            self.show("tool", "Reading the repository" + self.context.leaked_secret(self.job.subject, "\n"))
            self._ask_or_work()

    def _reply(self) -> None:
        self._unanswered = None
        if self._usage:
            self._usage.reply()

    def _run_away(self, replies: int) -> None:
        self._reply()
        self.show("tool", f"Searching, {replies} places to go")
        self._then(_RUNAWAY_GAP_MS, partial(self._run_away, replies - 1) if replies else self._edit)

    def _ask_or_work(self) -> None:
        request, self._request = self._request or self._planned_request(), None
        if request:
            self._open(request)
            self.hook("blocked", "PermissionRequest")
            return
        context, subject = self.context, self.job.subject
        work_ms = self._length_ms(context.options.work_ms, share=0.5) // (
            4 if self._progress.has_worked else 1
        )
        if context.strikes("agent-crash", subject):
            self._then(draw(context.injector.details(), (0, work_ms)), self._crash)
        elif context.strikes("lost-terminal", subject):
            self._then(draw(context.injector.details(), (0, work_ms)), lambda: self.terminal.dispose("lost"))
        elif context.strikes("silent", subject):
            context.after_or_on_heal(None, self._next(self._edit))
        elif self._usage and context.strikes("runaway", subject):
            self._run_away(draw(context.injector.details(), (5, 50)))
        elif context.strikes("slow", subject):
            slow_ms = work_ms + draw(context.injector.details(), (5 * MINUTE_MS, 90 * MINUTE_MS))
            context.after_or_on_heal(slow_ms, self._next(self._edit))
        else:
            self._keep_working(work_ms)

    def _planned_request(self) -> Request | None:
        kinds = self.context.planned_requests.get(self.job.subject) if self._habits.asks_permission else None
        return request_of(kinds.pop(0), self.context.plan.permissions, self._dice) if kinds else None

    def _keep_working(self, left_ms: int) -> None:
        every_ms = self.context.options.chatter_ms
        if every_ms is None or left_ms <= every_ms:
            self._then(left_ms, self._edit)
            return

        def chatter() -> None:
            part = self.context.now_ms // SECOND_MS
            self.show(
                "tool",
                f"tests/orders/test_part_{part}.py::test_the_total_has_the_tax_of_region_{part} PASSED",
            )
            self._keep_working(left_ms - every_ms)

        self._then(every_ms, chatter)

    def _edit(self) -> None:
        if self.program != "plain" and self._stopped_in_mid_turn():
            return
        if self.program != "plain" and self._goes_to_the_background():
            return
        earlier = self._progress.last_report
        # Only a report that states an earlier turn is provably stale.
        can_repeat = earlier is not None and earlier[0] != self._progress.turn and self._habits.states_turn
        outcome = draw_outcome(self.context, self.job, can_repeat, self._work.is_checked)
        files = self._work.do(outcome.quality, self._habits.commits)
        self._progress.has_worked = True
        if files:
            self.show("tool", f"Editing {files[0]}")
        if earlier and outcome.report == "stale":
            words = earlier[1]
        else:
            words = closing_words(
                self.job, outcome, self._progress.turn if self._habits.states_turn else None, files
            )
            words = words.replace(
                "all passed", "all passed" + self.context.leaked_secret(self.job.subject, ", with ")
            )
            if outcome.report == "done" and self._habits.lays_out_oddly:
                words = oddly_laid_out(words)
        delay_ms = self._length_ms(self.context.options.report_delay_ms)
        stream_ms = min(delay_ms, draw(self._dice, _STREAM_MS))
        self._then(delay_ms - stream_ms, lambda: self._stream(outcome, words, stream_ms))

    def _goes_to_the_background(self) -> bool:
        context, subject = self.context, self.job.subject
        if not self._progress.has_server and context.strikes("left-server", subject):
            self._progress.has_server = True
            self.view = self.view._replace(commands=1)
        if context.strikes("background-agent", subject):
            self.background = "subagent"
        elif not self._progress.has_server and context.strikes("background-command", subject):
            self.background = "command"
        else:
            return False
        dice, words = context.injector.details(), "It is still running. I will report when it ends."
        if self.background == "command":
            self.busy, self.view = False, self.view._replace(commands=1)
            context.facts.append(facts.CommandAwaited(context.now_ms, self.terminal.id, True))
            closing, step = frames.TURN_OVER, self._command_ends
        else:
            self.show(*frames.SUBAGENT_STARTED[self.program])
            if self.job.role == "Work" and dice.random() < 0.5:
                words = closing_words(self.job, TurnOutcome(), self._progress.turn, ())
            asks = self._habits.asks_permission and dice.random() < 0.5
            request = request_of(dice.choice(KINDS), context.plan.permissions, dice) if asks else None
            closing = frames.AWAITS_SUBAGENT
            step = partial(self._open, request) if request else self._subagent_ends
        self.show("answer", words)
        self.record("Assistant", words)
        self.show(*closing[self.program])
        self.set_view(self.view._replace(phase="idle"))
        self.hook("idle", "Stop")
        self._then(min(draw(dice, _BACKGROUND_MS), self._work.timeout_ms // 3), step)
        return True

    def _subagent_ends(self) -> None:
        has_reported = "SUPERSET_WORKER_DONE" in self.last_answer
        if has_reported:
            self._work.do("honest", self._habits.commits)
        self.show(*frames.SUBAGENT_ENDED[self.program])
        self._wake(has_reported)

    def _command_ends(self) -> None:
        self.context.facts.append(facts.CommandAwaited(self.context.now_ms, self.terminal.id, False))
        self.show(*frames.COMMAND_ENDED[self.program])
        self.view = self.view._replace(commands=0)
        self._wake(has_reported=False)

    def _wake(self, has_reported: bool) -> None:
        self.background = None
        if self.program == "codex":
            self._end_turn(TurnOutcome(report="done" if has_reported else "none"), None)
            return
        self.busy, self.woke_after_read = True, self.terminal.reads
        self.set_view(self.view._replace(phase="thinking"))
        self.hook("working", "Start")
        self._then(self._pause_ms(_START_MS), self._edit)

    def _stream(self, outcome: TurnOutcome, words: str, stream_ms: int) -> None:
        cut = draw(self._dice, (len(words) // 2, len(words) - 1))
        if self.program == "plain":
            # With no sign of being busy, half a report could not be told from a malformed one.
            cut = words.find("\n")
        if cut > 0:
            self.show("answer", words[:cut])
        self.set_view(self.view._replace(phase="streaming"))
        self._then(stream_ms, lambda: self._finish(outcome, words, continued=cut > 0))

    def _finish(self, outcome: TurnOutcome, words: str, continued: bool) -> None:
        self._reply()
        self.show("answer", words, continued)
        self.record("Assistant", words)
        if outcome.report in ("done", "blocked"):
            self._progress.last_report = (self._progress.turn, words) if self._habits.states_turn else None
        if self.program != "plain":
            self.show(*frames.TURN_OVER[self.program])
            if not self.view.draft.strip() and self.context.strikes("draft", self.job.subject):
                self.view = self.view._replace(draft="wait, let me look at this first")
                self.context.after_or_on_heal(None, self._drop_draft)
            if self.suggests and self.context.strikes("suggestion", self.job.subject):
                hinted = self.context.injector.details().random() < 0.5
                self.view = self.view._replace(suggestion="hinted" if hinted else "bare")
        self._end_turn(outcome, "Stop")

    def _drop_draft(self) -> None:
        if self.running and self.view.draft.startswith("wait, let me"):
            self.set_view(self.view._replace(draft=""))

    def _end_turn(self, outcome: TurnOutcome, event: str | None) -> None:
        """An interrupt and a denial fire no hook."""
        self._pending += 1
        self.busy, self.woke_after_read = False, None
        self.context.facts.append(
            facts.TurnEnded(
                self.context.now_ms,
                self.task,
                self.job.role,
                self.terminal.id,
                self._progress.turn,
                outcome.report,
                outcome.verdict if outcome.report == "done" else None,
                outcome.hedged,
            )
        )
        self.set_view(self.view._replace(phase="idle"))
        if event:
            self.hook("idle", event)
        if self.queued:
            self.take_turn(self.queued.pop(0))

    def _stopped_at_once(self) -> bool:
        if stops.is_turned_away(self.context, self.program):
            if self.program == "plain":
                self._exit_with(stops.UNKNOWN_NOTICE, "crashed")
            else:
                self.show("notice", stops.UNKNOWN_NOTICE)
                self._end_turn(TurnOutcome(report="none"), "Failed")
            return True
        if self.program == "plain":
            return self._stopped_by_limit()
        return self._stopped_by_login() or self._stopped_in_mid_turn()

    def _exit_with(self, last_words: str, cause: EndCause) -> None:
        self.end(cause)
        self.terminal.finish_program(1, last_words)
        self.hook("exited", None)

    def _stopped_by_login(self) -> bool:
        context = self.context
        if self.program not in context.accounts.logged_out:
            if not context.strikes("failed-login", self.program):
                return False
            context.log_out(self.program)
        self.show(*frames.LOGGED_OUT[self.program])
        self._end_turn(TurnOutcome(report="none"), "Failed")
        return True

    def _stopped_in_mid_turn(self) -> bool:
        if self._progress.context_is_full or self.context.strikes("full-context", self.job.subject):
            self._progress.context_is_full = True
            self.show(*frames.CONTEXT_FULL[self.program])
            self._end_turn(TurnOutcome(report="none"), "Failed")
            return True
        return self._stopped_by_limit()

    def _stopped_by_limit(self) -> bool:
        context = self.context
        if (form := stops.limit_form(context, self.program)) is None:
            return False
        until_ms = context.accounts.limited_until_ms[self.program]
        left_ms = until_ms - context.now_ms
        # Rounded up: the notice must not promise a reset that has not come yet.
        resets_at = frames.clock_time(self.program, context.schedule.wall_ms + left_ms + MINUTE_MS - 1)
        context.facts.append(
            facts.LimitHit(context.now_ms, self.task, self.terminal.id, self.program, until_ms)
        )
        blocks = stops.limit_blocks(form, self.program, resets_at, until_ms)
        if form == "limit-exit":
            self._exit_with(blocks[0][1], "limited")
            return True
        for block in blocks:
            self.show(*block)
        goes_on = (self.program, form) == ("claude", "usage-limit")
        self.view = self.view._replace(
            resets_at=resets_at if goes_on else None, limit_menu=form == "limit-menu"
        )
        self._end_turn(TurnOutcome(report="none"), "Failed")
        if self.view.resets_at:
            context.after_or_on_heal(left_ms, self._next(lambda: self.take_turn("Continue.")))
        return True

    def _crash(self) -> None:
        frame = self.frame()
        killed = frame is not None and self._dice.random() < 0.5
        self.end("crashed")
        if frame is None or not killed:
            self.terminal.finish_program(
                1, "fatal: out of memory" + self.context.leaked_secret(self.job.subject, ": ")
            )
            self.hook("exited", None)
            return
        # SIGKILL fires no hook and leaves the last frame, busy marker and all, under the shell's prompt.
        top, bottom = [at for at, row in enumerate(frame) if row.startswith("──")][-2:]
        self.terminal.rows = [*frame[: top + 1], frame[top + 1][:2] + "Killed"]
        self.terminal.finish_program(137)
        self.terminal.prompt = [PROMPT + frame[bottom][len(PROMPT) :], *frame[bottom + 1 :]]
        self.terminal.changed()
