"""The client's side of the protocol, for one session.

The library frames the calls. Its models check what segue sends; what the agent sends is read loosely, since
agents bend the schema. The client offers no capability, and refuses every request but one for permission.
"""

import asyncio
import re
from collections.abc import Callable
from typing import Any

from acp import PROTOCOL_VERSION, RequestError, schema
from acp.connection import Connection

from ..agents.acp.account.conversation import Conversation
from ..agents.acp.account.values import agent_error, as_list, label
from ..agents.hook_events import Json, as_table, as_text
from ..protocol.acp import AgentError, Cancel, Decide, HolderSetup, Order, Prompt
from ..version import VERSION
from .transport import LineTransport

_ANSWER_S = 120
"""For each call before the first prompt. `npx` may be downloading the agent."""
_AFTER_STRAY_LINE_S = 20
_HISTORY_QUIET_S, _HISTORY_WAITS_MAX = 0.3, 100
_OPEN_REQUESTS_MAX = 100
_SESSION_ID_CHARS_MAX = 500
_CANCELLED = {"outcome": {"outcome": "cancelled"}}


class NoSession(Exception):
    """Its text completes "The agent …"."""

    def __init__(self, how: str, error: AgentError | None = None) -> None:
        super().__init__(how)
        self.error = error


class Client:
    def __init__(
        self,
        setup: HolderSetup,
        conversation: Conversation,
        transport: LineTransport,
        changed: Callable[[], None],
        give_up: Callable[[str], None],
    ) -> None:
        self._setup = setup
        self._conversation = conversation
        self._transport = transport
        self._changed, self._give_up = changed, give_up
        self._connection = Connection(self._handle, transport)
        self._session = ""
        self._awaited = ""
        """The call that the session's start waits for."""
        self._is_cancelled = False
        self._answers: dict[int, asyncio.Future[bool | None]] = {}
        self._tasks: set[asyncio.Task[None]] = set()

    async def begin(self, prompt: str) -> None:
        try:
            can_load = await self._open_session()
        except NoSession as refusal:
            if refusal.error is not None:
                self._conversation.failed(refusal.error)
            self._give_up(str(refusal))
        except ConnectionError:
            return  # The holder sees that the agent has gone.
        else:
            self._conversation.session = self._session if can_load else None
            self._conversation.is_loading = False
            self.carry_out(Prompt(0, prompt))

    def carry_out(self, order: Order) -> None:
        match order:
            case Prompt(_, text):
                self._is_cancelled = False
                self._conversation.prompted(text)
                self._spawn(self._take_turn(text))
            case Decide(_, request, allow):
                self._answer(request, allow)
            case Cancel() if self._conversation.state == "starting":
                self._give_up(self._unanswered("before segue had to stop it"))
            case Cancel():
                self._is_cancelled = True
                self._conversation.transcript.line("(segue asks the agent to stop)")
                cancel = _params(schema.CancelNotification(session_id=self._session))
                self._spawn(self._connection.send_notification("session/cancel", cancel))
                self._cancel_requests()
        self._changed()

    def _spawn(self, work: Any) -> None:
        async def until_disconnected() -> None:
            try:
                await work
            except ConnectionError:
                return

        task = asyncio.create_task(until_disconnected())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)

    # The start of the session.

    async def _open_session(self) -> bool:
        """Gives whether the agent can load it again."""
        setup = self._setup
        hello = schema.InitializeRequest(
            protocol_version=PROTOCOL_VERSION,
            client_capabilities=schema.ClientCapabilities(
                fs=schema.FileSystemCapabilities(read_text_file=False, write_text_file=False), terminal=False
            ),
            client_info=schema.Implementation(name="segue", version=VERSION),
        )
        agent = await self._call("initialize", _params(hello))
        if (version := str(agent.get("protocolVersion", PROTOCOL_VERSION))) != str(PROTOCOL_VERSION):
            raise NoSession(f"speaks version {label(version)} of ACP, and segue {PROTOCOL_VERSION}.")
        can_load = as_table(agent.get("agentCapabilities")).get("loadSession") is True
        offers = await (self._load(setup.resume, can_load) if setup.resume else self._new())
        await self._choose(offers, "mode", setup.mode)
        await self._choose(offers, "model", setup.model)
        self._conversation.meter.model = setup.model or _current_model(offers)
        await self._choose(offers, "thought_level", setup.effort)
        return can_load and len(self._session) <= _SESSION_ID_CHARS_MAX

    async def _new(self) -> Json:
        request = schema.NewSessionRequest(cwd=self._setup.cwd, mcp_servers=[])
        offers = await self._call("session/new", _params(request))
        if not (session := as_text(offers.get("sessionId"))):
            raise NoSession("answered `session/new` with no session id.")
        self._session = session
        return offers

    async def _load(self, session: str, can_load: bool) -> Json:
        self._conversation.is_loading = True  # Until it is in, since the agent may die of it.
        if not can_load:
            raise NoSession("cannot load a session any more.")
        request = schema.LoadSessionRequest(session_id=session, cwd=self._setup.cwd, mcp_servers=[])
        offers = await self._call("session/load", _params(request))
        self._session = session
        for _ in range(_HISTORY_WAITS_MAX):  # Some tell the session's past only after they have answered.
            heard = self._conversation.status().heard
            await asyncio.sleep(_HISTORY_QUIET_S)
            if heard == self._conversation.status().heard:
                break
        return offers

    async def _choose(self, offers: Json, category: str, value: str | None) -> None:
        """An agent that offers no such choice is left as it is."""
        if value is None:
            return
        if (option := _config_option(offers, category)) is not None:
            method, params = "session/set_config_option", {"configId": option.get("id"), "value": value}
        elif offers.get(f"{category}s"):  # The protocol's older way, for modes and models.
            method, params = f"session/set_{category}", {f"{category}Id": value}
        else:
            return
        await self._call(method, {"sessionId": self._session, **params})

    async def _call(self, method: str, params: dict[str, Any]) -> Json:
        self._awaited = method
        self._conversation.waits(f"waiting for its answer to {method}")
        self._changed()
        answer = asyncio.ensure_future(self._connection.send_request(method, params))
        for waited_s in range(1, _ANSWER_S + 1):
            await asyncio.wait([answer], timeout=1)
            if answer.done():
                break
            is_garbled = self._transport.stray_line is not None and waited_s >= _AFTER_STRAY_LINE_S
            if is_garbled or waited_s == _ANSWER_S:
                raise NoSession(self._unanswered(f"within {waited_s} s"))
        try:
            return as_table(answer.result())
        except RequestError as refusal:
            error = _error(refusal)
            raise NoSession(f"refused `{method}`: {error.message}", error) from None

    def _unanswered(self, when: str) -> str:
        how = f"did not answer `{self._awaited or 'initialize'}` {when}."
        if self._transport.stray_line is not None:
            return f"{how} Its output is not ACP: {self._transport.stray_line}"
        return f"{how} Does its command speak ACP?"

    # Turns.

    async def _take_turn(self, text: str) -> None:
        request = schema.PromptRequest(
            session_id=self._session, prompt=[schema.TextContentBlock(type="text", text=text)]
        )
        try:
            result = await self._connection.send_request("session/prompt", _params(request))
        except RequestError as refusal:
            self._conversation.failed(_error(refusal))
        else:
            self._conversation.turn_ended(as_table(result))
        if not self._conversation.awaits_subagents:
            self._cancel_requests()
        self._changed()

    async def _handle(self, method: str, params: object, is_notification: bool) -> object:
        self._changed()
        if method == "session/request_permission" and not is_notification:
            return await self._ask(as_table(params))
        if method == "session/update":
            named = as_table(params).get("sessionId")
            if not self._session or named in (self._session, None):  # Any other is a sub-agent's.
                self._conversation.updated(as_table(as_table(params).get("update")))
            return None
        if not is_notification:
            self._conversation.transcript.line(f"(refused: {label(method)})")
            raise RequestError.method_not_found(label(method))
        return None

    async def _ask(self, params: Json) -> object:
        if len(self._answers) >= _OPEN_REQUESTS_MAX:
            self._give_up(
                f"was stopped for a flood: more than {_OPEN_REQUESTS_MAX} open permission requests."
            )
            return _CANCELLED
        # Never "always", either way: the agent would keep that in its settings, and not ask again.
        options = {True: _option(params, "allow_once"), False: _option(params, "reject_once")}
        number = self._conversation.asked(as_table(params.get("toolCall")), options[True] is not None)
        del params
        answer = self._answers[number] = asyncio.get_running_loop().create_future()
        if self._is_cancelled:
            self._answer(number, None)
        elif self._setup.approves_all and options[True] is not None:
            self._answer(number, True)
        try:
            allow = await answer
        finally:
            self._answer(number, None)  # The agent may have taken it back.
            self._changed()
        option = None if allow is None else options[allow]
        return _CANCELLED if option is None else {"outcome": {"outcome": "selected", "optionId": option}}

    def _answer(self, number: int, allow: bool | None) -> None:
        self._conversation.answered(number, allow)
        if (answer := self._answers.pop(number, None)) and not answer.done():
            answer.set_result(allow)

    def _cancel_requests(self) -> None:
        for number in list(self._answers):
            self._answer(number, None)


def _option(params: Json, kind: str) -> object | None:
    options = map(as_table, as_list(params.get("options")))
    return next((option.get("optionId") for option in options if option.get("kind") == kind), None)


def _config_option(offers: Json, category: str) -> Json | None:
    options = map(as_table, as_list(offers.get("configOptions")))
    return next((each for each in options if category in (each.get("category"), each.get("id"))), None)


def _current_model(offers: Json) -> str | None:
    chosen = (_config_option(offers, "model") or {}).get("currentValue")
    name = as_text(chosen or as_table(offers.get("models")).get("currentModelId")) or ""
    # Without the provider before it, or the effort after it.
    return re.sub(r"\[\w+\]$|/(minimal|low|medium|x?high)$", "", label(name)).rpartition("/")[2] or None


def _params(model: Any) -> dict[str, Any]:
    return model.model_dump(mode="json", by_alias=True, exclude_none=True)


def _error(refusal: RequestError) -> AgentError:
    return agent_error(refusal.code, refusal, refusal.data)
