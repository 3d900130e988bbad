"""A scripted ACP agent, written without the protocol's library: `acp_agent.py FOLDER [ACT]`.

FOLDER/script.json is as for agent.py, but each line of a turn is one act: the name of a function in `ACTS`
with its argument, or else a shell command. After its acts a turn ends with a report. The ACT of the command
line comes before all else. FOLDER/log gets a JSON line for each thing that the agent receives.
"""

import json
import os
import re
import subprocess
import sys
import time
from pathlib import Path

folder, task = Path(sys.argv[1]), os.environ["SEGUE_TASK"]
session = f"session-{os.getpid()}"


class TurnOverError(Exception):
    """Its argument is the prompt's answer."""


def log(event, **details):
    with (folder / "log").open("a") as file:
        file.write(json.dumps({"event": event, "task": task, "pid": os.getpid(), **details}) + "\n")


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def update(kind, **fields):
    send(method="session/update", params={"sessionId": session, "update": {"sessionUpdate": kind, **fields}})


def say(text):
    update("agent_message_chunk", content={"type": "text", "text": text})


def receive():
    message = json.loads(sys.stdin.readline() or sys.exit())
    if message.get("method") == "session/cancel":
        log("cancel")
        raise TurnOverError({"result": {"stopReason": "cancelled"}})
    return message


def call(method, **params):
    send(id="own", method=method, params={"sessionId": session, **params})
    return receive()


def ask(command):
    kinds = ("allow_always", "allow_once", "reject_always", "reject_once")
    answer = call(
        "session/request_permission",
        toolCall={"toolCallId": command, "kind": "execute", "title": "Run", "rawInput": {"command": command}},
        options=[{"optionId": kind, "name": kind, "kind": kind} for kind in kinds],
    )
    option = answer["result"]["outcome"].get("optionId")
    log("answer", command=command, option=option)
    if option == "allow_once":
        subprocess.run(["sh", "-c", command])


def end_turn(**answer):
    raise TurnOverError(answer)


def forever(act):
    while True:
        act()


ACTS = {
    "ASK": ask,
    "SAY": lambda text: say(f"{text}\n"),
    "CALL": lambda method: log(
        "reply", **call(method, path=str(folder / "taken"), content="x", command="true")
    ),
    "COST": lambda usd: update(
        "usage_update", used=1, size=2, cost={"amount": float(usd), "currency": "USD"}
    ),
    "ERROR": lambda message: end_turn(error={"code": -32603, "message": message}),
    "SILENT": lambda _: end_turn(result={"stopReason": "end_turn"}),
    "WAIT": lambda _: forever(receive),
    "HANG": lambda _: time.sleep(3600),
    "EXIT": lambda words: sys.exit(words),
    "PRINT": lambda line: print(line, flush=True),
    "GARBAGE": lambda _: forever(lambda: os.write(1, b"\xff\x00{not json\n")),
    "FLOOD": lambda _: forever(lambda: say("word " * 20_000)),
    "ENDLESS": lambda _: forever(lambda: os.write(1, b"x" * 65_536)),
}


def act(line):
    name, _, argument = line.partition(" ")
    ACTS[name](argument) if name in ACTS else subprocess.run(["sh", "-c", line])


def take_turn(text):
    entries = map(json.loads, (folder / "log").read_text().splitlines())
    earlier = sum((entry["event"], entry["task"]) == ("prompt", task) for entry in entries)
    log("prompt", text=text)
    script = json.loads((folder / "script.json").read_text())
    turns = script.get(task, script["*"])
    try:
        for line in turns[min(earlier, len(turns) - 1)].split("\n"):
            act(line)
    except TurnOverError as over:
        return over.args[0]
    turn = re.findall(r"turn: (\d+)", text)[-1]
    for part in ("SUPERSET_WOR", f"KER_DONE\ntask: {task}\nturn: {turn}\n", f"summary: Did {task}."):
        say(part)
    return {"result": {"stopReason": "end_turn", "usage": {"inputTokens": 100, "outputTokens": 10}}}


for line in sys.argv[2:]:
    act(line)
while True:
    try:
        request = receive()
    except TurnOverError:
        continue
    method, params = request["method"], request["params"]
    if method == "session/prompt":
        send(id=request["id"], **take_turn(params["prompt"][0]["text"]))
        continue
    log(method, **params)
    session = params.get("sessionId", session)
    if method == "session/load" and (folder / "forgetful").exists():
        send(id=request["id"], error={"code": -32002, "message": "No such session"})
    elif method == "initialize":
        send(id=request["id"], result={"protocolVersion": 1, "agentCapabilities": {"loadSession": True}})
    else:
        send(id=request["id"], result={"sessionId": session})
