"""The Worker as its channel sees it."""

from typing import Any

from ...agents.channel import AgentEvent, Channel, Situation, Surroundings
from ...protocol.sessions import AgentInfo, Launch
from .. import prompt
from ..context import Worker
from . import flow, launch, permissions, table


class ChannelOwner(Worker):
    _channel: Channel[Any] | None = None

    @property
    def channel(self) -> Channel[Any]:
        state = self.state
        if self._channel is None or self._channel.state is not state.channel:
            self._channel = state.channel_kind.load()(self, state.channel)
        return self._channel

    def forget_channel(self) -> None:
        """The two refer to each other, and would wait for the collector of cycles."""
        self._channel = None

    @property
    def agent_name(self) -> str:
        return self.conversation.agent

    @property
    def agent(self) -> AgentInfo:
        return self.ready_host.agents[self.conversation.agent]

    @property
    def launched_agent(self) -> AgentInfo | None:
        return self.conversation.spending.agent

    @property
    def phase(self) -> str:
        return self.progress.phase

    @property
    def index(self) -> int:
        return self.progress.index

    @property
    def is_resting(self) -> bool:
        return self.progress.resting and self.progress.host_away is None

    @property
    def situation(self) -> Situation:
        progress, conversation, orders, notes = self.progress, self.conversation, self.orders, self.notes
        interrupted = conversation.interrupted_ms is not None
        is_waiting = orders.held or conversation.spending.gave_way
        return Situation(
            held=orders.held,
            has_orders=orders.stop or orders.claim is not None,
            has_messages=notes.told < len(notes.all),
            has_news=notes.has_news,
            has_question=progress.question is not None,
            blocked=progress.asks("blocked"),
            has_reported=self.state.claim is not None,
            has_slot=progress.has_slot,
            clock_runs=not (is_waiting or progress.host_away is not None or progress.asks("dialog")),
            worked_ms=conversation.worked_ms,
            time_left_ms=None if interrupted else self.job.task.timeout_ms - conversation.worked_ms,
            activity=conversation.activity,
            has_budget=self.job.has_budget,
        )

    @property
    def surroundings(self) -> Surroundings:
        workspace = self.workspace
        assert workspace.found is not None
        stray = workspace.sharing.history.may_have_stray_agent
        return Surroundings(workspace.found, workspace.branch or "", workspace.made, stray)

    def tell(self, event: AgentEvent) -> bool:
        moves = self.progress.moves
        table.row_for(self, event).action(self, event)
        return self.progress.moves != moves

    def obey_orders(self, limited: bool, asks_permission: bool) -> bool:
        if not limited:
            launch.leave_limit(self)
        if not asks_permission:
            permissions.forget_paths(self)
        answer = self.orders.answer
        if answer and answer.question.kind == "permission" and not asks_permission:
            self.take_answer()  # That dialog has gone, and a later one may only look the same.
        if flow.obey(self):
            return True
        if self.orders.held:
            self.channel.sleep(None)
        return self.orders.held

    def new_token(self) -> str:
        return launch.new_token(self)

    def prompt_ending(self) -> str:
        return prompt.template_head(self.job, str(self.conversation.first_turn))

    def launch_request(self, token: str) -> Launch:
        return launch.request(self, token)

    def call_again(self) -> None:
        self.move(self.progress.phase, self.progress.index, self.progress.tries)
