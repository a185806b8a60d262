// Draws only the cells in view. The project's text reaches the page only as text nodes.
"use strict";

const CELL = 22;
const MARKS = { ran: "✓", skipped: "–", maybe: "?", failed: "✕", ignored: "!", rescued: "↻", "not reached": "·" };

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const [scroller, grid] = [byId("scroller"), byId("grid")];
const head = Math.min(150, 16 + 6.5 * data.hosts.reduce((longest, host) => Math.max(longest, host.length), 2));
const statuses = new Set();
let [rows, hosts, chosen] = [[], [], null];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

const classOf = (status) => status.replace(" ", "-");
const statusOf = (answer) => data.answers[answer][0];
const textOf = (line) => data.texts[data.lines[line][1][0]];
const answersOf = (row) => (row.answers ??= row.cells.flatMap(([count, answer]) => Array(count).fill(answer)));
const namesWidth = () => Math.round(Math.max(Math.min(440, scroller.clientWidth * 0.6), Math.min(520, scroller.clientWidth - hosts.length * CELL - 16)));
const playOf = (row) => row.chain.map(textOf).find((text) => text.startsWith("via play "))?.slice(9) ?? "";

function matchingHosts(wanted) {
  const group = data.groups.find(([name]) => name === wanted);
  if (group) return [...group[1]].sort((a, b) => a - b);
  if (data.hosts.includes(wanted)) return [data.hosts.indexOf(wanted)];
  return [...data.hosts.keys()].filter((host) => data.hosts[host].toLowerCase().includes(wanted.toLowerCase()));
}

function statusesIn(row) {
  const all = hosts.length === data.hosts.length;
  return new Set(all ? row.cells.map(([, answer]) => statusOf(answer)) : hosts.map((host) => statusOf(answersOf(row)[host])));
}

function filter() {
  hosts = matchingHosts(byId("host").value.trim());
  const words = byId("search").value.toLowerCase().split(/\s+/);
  const [play, mustDiffer] = [byId("play").value, byId("differing").checked];
  rows = data.rows.filter((row) => {
    row.searched ??= `${row.name} ${row.place}`.toLowerCase();
    if ((play && row.play !== Number(play)) || !words.every((word) => row.searched.includes(word))) return false;
    if (!statuses.size && !mustDiffer) return true;
    const present = statusesIn(row);
    return (!mustDiffer || present.size > 1) && (!statuses.size || [...statuses].some((status) => present.has(status)));
  });
  byId("count").value = `${rows.length} of ${data.rows.length} tasks, ${hosts.length} of ${data.hosts.length} hosts`;
  scroller.scrollTop = 0;
  draw();
}

function draw() {
  const names = namesWidth();
  const sizes = { "--cell": CELL, "--head": head, "--names": names, width: scroller.clientWidth, height: scroller.clientHeight };
  for (const [name, size] of Object.entries(sizes)) grid.style.setProperty(name, `${size}px`);
  byId("extent").style.width = `${names + (hosts.length + 0.5) * CELL}px`;
  byId("extent").style.height = `${head + (rows.length + 1) * CELL}px`;
  const [top, left] = [scroller.scrollTop, scroller.scrollLeft].map((offset) => Math.round(offset / CELL));
  const columns = hosts.slice(left, left + Math.ceil((scroller.clientWidth - names) / CELL));
  const shown = rows.slice(top, top + Math.ceil((scroller.clientHeight - head) / CELL));
  const titled = (className, text) => Object.assign(element("div", className, text), { title: text });
  const header = element("div", "row head", titled("task", shown.length ? playOf(shown[0]) : "No task"));
  header.append(...columns.map((host) => Object.assign(titled("host", data.hosts[host]), { role: "columnheader" })));
  const lines = shown.map((row, index) => {
    const line = element("div", "row", Object.assign(titled("task", row.name), { role: "rowheader" }));
    line.classList.toggle("first", index > 0 && shown[index - 1].play !== row.play);
    line.classList.toggle("chosen", chosen?.row === row);
    line.append(...columns.map((host) => cell(row, host)));
    return line;
  });
  grid.replaceChildren(...[header, ...lines].map((line) => Object.assign(line, { role: "row" })));
}

function cell(row, host) {
  const status = statusOf(answersOf(row)[host]);
  return Object.assign(element("div", `cell ${classOf(status)}`, MARKS[status]), {
    role: "gridcell",
    title: `${status} on ${data.hosts[host]}`,
    ariaSelected: chosen?.row === row && chosen.host === host,
    onclick: () => choose(row, host),
  });
}

function outline(lines) {
  const item = (line) => {
    const [tone, texts, children] = data.lines[line];
    const [text, value, note] = texts.map((index) => data.texts[index]);
    const made = element("li", "", element("span", tone, text));
    if (value) made.append(" → ", element("b", "", value));
    if (note) made.append(" ", element("span", "note", note));
    if (children.length) made.append(outline(children));
    return made;
  };
  return element("ul", "", ...lines.map(item));
}

const quoted = (word) => (/^[\w./:@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

function choose(row, host) {
  chosen = { row, host };
  const [status, lines] = data.answers[answersOf(row)[host]];
  byId("explanation").replaceChildren(
    element("h2", "", row.name),
    element("p", "dim", row.place ?? ""),
    element("h3", classOf(status), `${status} on ${data.hosts[host]}`),
    outline(lines),
    element("h3", "", "How the run comes here"),
    outline(row.chain),
    element("h3", "", "What would have to change"),
    element("pre", "", `playsim why … --task=${quoted(row.place ?? row.name)} --host=${quoted(data.hosts[host])}`),
  );
  draw();
}

function move(event) {
  const step = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key];
  if (!step || !rows.length || !hosts.length) return;
  event.preventDefault();
  const within = (index, list) => Math.max(0, Math.min(index, list.length - 1));
  const down = within(rows.indexOf(chosen?.row) + step[0], rows);
  const across = within(hosts.indexOf(chosen?.host) + step[1], hosts);
  const reveal = (offset, index, room) => Math.min(index * CELL, Math.max(offset, (index + 2) * CELL - room));
  scroller.scrollTop = reveal(scroller.scrollTop, down, scroller.clientHeight - head);
  scroller.scrollLeft = reveal(scroller.scrollLeft, across, scroller.clientWidth - namesWidth());
  choose(rows[down], hosts[across]);
}

function showFindings() {
  for (const { severity, rule, message, place, text } of data.findings) {
    const title = element("summary", "", element("b", severity, `${severity}[${rule}]`), ` ${message} `);
    title.append(element("span", "note", place ?? ""));
    byId("findings").append(element("details", "", title, element("pre", "", text)));
  }
}

function showFilters() {
  const present = new Set(data.rows.flatMap((row) => row.cells.map(([, answer]) => statusOf(answer))));
  for (const status of Object.keys(MARKS).filter((status) => present.has(status))) {
    const button = element("button", classOf(status), `${MARKS[status]} ${status}`);
    button.ariaPressed = false;
    button.onclick = () => {
      if (!statuses.delete(status)) statuses.add(status);
      button.ariaPressed = statuses.has(status);
      filter();
    };
    byId("statuses").append(button);
  }
  for (const [play, row] of new Map(data.rows.map((row) => [row.play, row]))) byId("play").add(new Option(playOf(row), play));
  for (const [name] of data.groups) byId("groups").append(new Option(name));
  byId("filters").oninput = filter;
}

byId("summary").textContent = data.summary;
showFindings();
showFilters();
scroller.onscroll = draw;
scroller.onkeydown = move;
new ResizeObserver(draw).observe(scroller);
filter();
