"""The holder: a small process that keeps an ACP agent's pipes, so that the agent outlives segue.

It runs in the agent's tmux pane, where it prints the conversation, and has a folder:

| File | What it is |
|---|---|
| `setup.json`, `prompt`, `agent` | How to begin, the first message, and the script that starts the agent. |
| `next`, `wake` | segue's latest order, and a pipe on which it says that there is a new one. |
| `status.json` | How the agent stands. It is replaced whole. |
| `messages.log` | The newest messages, both ways, for whoever debugs an agent. |
"""
