"""Puts an agent's request for a tool call in the words of the plan's rules."""

from zlib import crc32

import msgspec

from ...protocol.acp import ToolRequest
from ..channel import PermissionAsked
from ..hook_events import command_request
from ..program import AcpTraits

_ONLY_FOR_GOOD = "The agent offers no way to allow this only once. Deny it, or allow it in its own settings."
_FILE_ACCESS = {"edit": "edit", "delete": "edit", "move": "edit", "read": "read"}


def permission_asked(tool: ToolRequest, traits: AcpTraits) -> PermissionAsked:
    request, exact = _request(tool, traits.title_is_command)
    whole = exact and request is not None and not tool.cut
    title = tool.title or tool.tool_name or "a tool call with no title"
    named = traits.names_folder.match(tool.details) if traits.names_folder else None
    return PermissionAsked(
        title,
        request,
        whole,
        subject=request if request and whole else f"{title} {crc32(msgspec.json.encode(tool)):08x}",
        can_allow=tool.can_allow_once,
        by_hand="" if tool.can_allow_once else _ONLY_FOR_GOOD,
        last_output="\n".join(filter(None, (tool.title, *tool.targets, tool.details))),
        folder=named[1] if named else tool.folder,
    )


def _request(tool: ToolRequest, title_is_command: bool) -> tuple[str | None, bool]:
    """With whether it is exact. A title is only a label, but a deny rule may still match it."""
    if tool.mcp:
        return f"mcp {tool.mcp}", True
    access = _FILE_ACCESS.get(tool.tool_kind)
    # An agent may call a shell command by what it seems to do. An editing tool's command is a bare verb.
    runs = tool.command is not None and not (access == "edit" and tool.command.replace("_", "").isalpha())
    if runs:
        is_exact = access is not None or tool.tool_kind in ("execute", "search", "")
        return command_request(tool.command), is_exact
    if access and tool.targets:
        is_plain = all(path.isprintable() for path in tool.targets)
        return "\n".join(f"{access} {path}" for path in tool.targets), is_plain
    if tool.tool_kind in ("execute", ""):
        return command_request(tool.title), title_is_command and tool.tool_kind == "execute"
    return None, False
