"""What a planning agent is told about plans."""

PLAN_GUIDE = """\
A segue plan is a TOML file. Each task goes to its own coding agent, on its own git branch. segue runs \
the task's checks itself, and starts a task from the verified commits of the tasks in its `after`.

```toml
name = "orders"
context = "What every worker must know: conventions, where things are."
setup = ["npm ci"]             # run in each fresh workspace first
protect = ["tests/e2e/**"]     # no worker may change these

[[tasks]]
id = "schema"
objective = "Add an orders table (id, cart_id, total) in a new migration."
files = ["db/**"]              # all that it may change, as globs from the root
checks = ["npm test -- db"]    # shell commands that must exit 0

[[tasks]]
id = "api"
objective = "Add POST /orders in src/api/orders.ts, with tests."
after = ["schema"]
files = ["src/api/**", "tests/api/**"]
acceptance = ["Rejects an empty cart with 422"]
checks = ["npm test -- api"]

[integrate]                    # merge all into one branch, if these pass
checks = ["npm test"]
```

Only `id` and `objective` are required, and an unknown key is an error. Top-level keys go above the first \
table. Other task keys: `read_only = true` (changes nothing; its findings go to its dependents), \
`allow_empty = true` (may need no change), `timeout = "30m"`, and `for_each` (a list or a glob such as \
"packages/*"; repeats the task with {item} and {name} filled in, as in id = "move-{name}"). With \
for_each = { from = "audit" }, the task "audit" lists the items during the run. [defaults] sets \
task keys for all tasks. [regenerate] maps a lockfile to the command that rebuilds it.

A good plan:
- Has few tasks, each a whole piece of work with its tests. One task is fine for a small goal.
- Is shallow. Use `after` only where a task needs another's code or findings. Put shared interfaces in a \
first task.
- Gives tasks that run side by side disjoint `files`, wide enough for all that each must touch.
- Has objectives that stand alone. A worker sees neither the goal nor the other tasks, so name paths and \
interfaces.
- Uses real checks: commands that this repository has, that ask nothing, and that can pass with only that \
task and its dependencies done. Never invent a script.
- Lists in `setup` what a fresh checkout needs before the checks can run. Set-up installs inside the \
workspace (node_modules, .venv), never globally, and the checks use that: ".venv/bin/python -m pytest". No \
command names an absolute path.
"""
