"use strict";
// The trace viewer. Text from the trace is only ever put in text nodes.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const steps = data.steps.map(([seq, ms, place, actor, cause, message, task, lines]) => ({
  seq, ms, place, actor, cause, message, task,
  lines: lines.map(([task, subject, text, tone]) => ({ task, subject, text, tone })),
}));
const bySeq = new Map(steps.map((step) => [step.seq, step]));
const told = steps.filter((step) => step.lines.length || step === steps.at(-1));
const nodes = [...document.querySelectorAll(".node")];
const finalNotes = nodes.map((node) => node.querySelector(".note")?.textContent);
const ROWS_AROUND = 60;
const CAUSES_MAX = 8;
const PLAY_MS = 24000;

let current = steps.at(-1);
let player = null;

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

function clock(ms) {
  const seconds = Math.floor(ms / 1000);
  const two = (number) => String(number).padStart(2, "0");
  const minutes = Math.floor(seconds / 60);
  return `${minutes < 60 ? minutes : `${Math.floor(minutes / 60)}:${two(minutes % 60)}`}:${two(seconds % 60)}`;
}

const prose = (text) => text.split(/`([^`]+)`/).map((part, index) => (index % 2 ? element("code", "", part) : part));
const listed = () => (byId("every").checked ? steps : told);
const changeAt = (task, seq) => data.changes[task].findLast(([from]) => from <= seq) ?? [0, "pending", null];

function go(step, place = step.place) {
  current = step;
  const atEnd = step === steps.at(-1);
  const line = step.lines.at(-1);
  byId("slider").value = place * 10;
  byId("slider").setAttribute("aria-valuetext", `${clock(step.ms)}, step ${step.seq}`);
  byId("clock").textContent = `${clock(step.ms)}\nstep ${step.seq}`;
  byId("now").replaceChildren(element("b", "", line?.subject ?? step.actor), " ", ...prose(line?.text ?? step.message));
  byId("playhead").hidden = atEnd;
  byId("playhead").style.left = `${place}%`;
  drawGraph();
  drawSteps();
  drawCauses();
  drawEvidence();
}

function drawGraph() {
  nodes.forEach((node, task) => {
    const [, status, doing] = changeAt(task, current.seq);
    node.setAttribute("class", `node ${status}`);
    const note = node.querySelector(".note");
    if (note) note.textContent = status === "completed" ? finalNotes[task] : (data.words[doing] ?? status);
  });
}

function drawSteps() {
  const all = listed();
  const at = Math.max(all.findLastIndex((step) => step.seq <= current.seq), 0);
  const rows = all.slice(Math.max(at - ROWS_AROUND, 0), at + ROWS_AROUND).flatMap((step) => {
    const lines = step.lines.length ? step.lines : [{ subject: step.actor, text: step.message, tone: "quiet" }];
    return lines.map(({ subject, text, tone }) => {
      const cells = [element("time", "", clock(step.ms)), element("b", "", subject), element("span", tone, ...prose(text))];
      const row = element("li", step.seq > current.seq ? "later" : "", ...cells);
      if (step === all[at]) row.setAttribute("aria-current", "step");
      row.onclick = () => seek(step);
      return row;
    });
  });
  const list = byId("steps");
  list.replaceChildren(...rows);
  list.scrollTop = list.querySelector("[aria-current]").offsetTop - list.clientHeight / 2;
}

function causesOf(step) {
  const chain = [step];
  while (chain.length < CAUSES_MAX && bySeq.has(parseInt(chain.at(-1).cause))) {
    chain.push(bySeq.get(parseInt(chain.at(-1).cause)));
  }
  return chain;
}

function drawCauses() {
  const chain = causesOf(current);
  const rows = chain.map((step) => {
    const head = element("small", "", `step ${step.seq} · ${step.actor} · ${step.message}`);
    const row = element("li", "", head, ...step.lines.map(({ text, tone }) => element("p", tone, ...prose(text))));
    row.onclick = () => seek(step);
    return row;
  });
  const seq = parseInt(chain.at(-1).cause);
  const beyond = bySeq.has(seq) ? `step ${seq}, and so on` : `step ${seq}, which is not in this page`;
  const last = element("li", "", element("small", "", seq ? beyond : "the outside world"));
  if (bySeq.has(seq)) last.onclick = () => seek(bySeq.get(seq));
  byId("causes").replaceChildren(...rows, last);
}

function drawEvidence() {
  const output = data.outputs[current.seq];
  byId("output").hidden = !output;
  byId("output").lastChild.textContent = output ?? "";
  const task = current.task ?? current.lines.find((line) => line.task !== null)?.task;
  const [seq, text, exact] = data.screens[task]?.findLast(([from]) => from <= current.seq) ?? [];
  const [title, screen] = byId("screen").children;
  byId("screen").hidden = !text;
  title.textContent = `${data.tasks[task]}: ${exact ? "what the agent said" : "the agent's screen"} at step ${seq}`;
  screen.textContent = text ?? "";
  screen.scrollTop = screen.scrollHeight;
}

function goToPlace(place) {
  go(listed().findLast((step) => step.place <= place) ?? steps[0], place);
}

function pause() {
  clearInterval(player);
  player = null;
  byId("play").setAttribute("aria-pressed", "false");
}

function seek(step) {
  pause();
  if (step) go(step);
}

function play() {
  const from = current === steps.at(-1) ? 0 : byId("slider").value / 10;
  const began = performance.now();
  byId("play").setAttribute("aria-pressed", "true");
  player = setInterval(() => {
    const place = Math.min(from + (100 * (performance.now() - began)) / PLAY_MS, 100);
    goToPlace(place);
    if (place === 100) pause();
  }, 60);
}

const back = () => seek(listed().findLast((step) => step.seq < current.seq));
const forth = () => seek(listed().find((step) => step.seq > current.seq));

function wireControls() {
  byId("back").onclick = back;
  byId("forth").onclick = forth;
  byId("play").onclick = () => (player ? pause() : play());
  byId("every").onchange = drawSteps;
  byId("slider").oninput = (event) => {
    pause();
    goToPlace(event.target.value / 10);
  };
  byId("timeline").onclick = (event) => {
    if (!event.target.closest(".bars")) return;
    const { left, width } = byId("field").getBoundingClientRect();
    pause();
    goToPlace((100 * (event.clientX - left)) / width);
  };
  document.onkeydown = (event) => {
    const move = { ArrowLeft: back, ArrowRight: forth }[event.key];
    if (!move || event.altKey || event.metaKey || event.target.type === "search") return;
    event.preventDefault();
    move();
  };
  byId("theme").onclick = () => {
    const { dataset } = document.documentElement;
    const dark = dataset.theme ? dataset.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
    dataset.theme = dark ? "light" : "dark";
  };
}

function wireTasks() {
  const rows = [...document.querySelectorAll(".task")];
  const reveal = (hash) => {
    const row = rows.find(({ id }) => `#${id}` === hash);
    if (row) Object.assign(row, { open: true, hidden: false });
  };
  document.addEventListener("click", (event) => reveal(event.target.closest("a")?.getAttribute("href")));
  reveal(location.hash);
  byId("filter")?.addEventListener("input", (event) => {
    const wanted = event.target.value.trim().toLowerCase();
    for (const row of rows) row.hidden = !row.firstElementChild.textContent.toLowerCase().includes(wanted);
  });
  byId("names")?.addEventListener("change", (event) => {
    document.querySelector(".gantt").classList.toggle("dense", !event.target.checked);
  });
  const edges = [...document.querySelectorAll(".edge")];
  const light = (task) => edges.forEach((edge) => edge.classList.toggle("near", edge.dataset.ends.split(" ").includes(task)));
  nodes.forEach((node, task) => {
    node.onmouseenter = () => {
      light(String(task));
      byId("pointed")?.replaceChildren(element("b", "", data.tasks[task]), ` ${changeAt(task, current.seq)[1]}`);
    };
    node.onmouseleave = () => light(null);
  });
}

document.documentElement.classList.add("js");
const size = data.total.toLocaleString("en");
byId("trace-size").textContent =
  steps.length < data.total ? `${steps.length.toLocaleString("en")} of ${size} steps; segue log lists them all` : `${size} steps`;
const longestName = data.tasks.reduce((most, task) => Math.max(most, task.length), 9);
byId("steps").style.setProperty("--names", `${Math.min(longestName + 1, 22)}ch`);
wireControls();
wireTasks();
go(current);
