"use strict";
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00"];
const PAGE = 200;

// Strings among the children become text nodes.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

for (const runtime of data.runtimes) {
  runtime.rows = runtime.rows.map(
    ([name, operator, version, type, outcome, ieee, message, details, expected, reason]) => ({
      name, operator, version, type, outcome, ieee, message, details, expected, reason,
      failed: outcome !== "pass" && outcome !== "unsupported",
      surprise: expected !== null && !expected.includes(outcome),
      text: `${name} ${operator} ${type} ${outcome} ${message}`.toLowerCase(),
    }));
}
let current = data.runtimes[0] ?? { rows: [], tallies: {} };

function groupBy(rows, key) {
  const groups = new Map();
  for (const row of rows) {
    if (!groups.has(key(row))) groups.set(key(row), []);
    groups.get(key(row)).push(row);
  }
  return groups;
}

function caseEntry(row, open) {
  const expectation = row.expected && (row.surprise || row.outcome !== "pass")
    ? `expected: ${row.expected.join(" or ")}${row.reason ? ` (${row.reason})` : ""}` : "";
  const text = [row.message, expectation, row.details].filter(Boolean).join("\n") || "It passed.";
  const label = element("span", { className: row.outcome }, row.outcome);
  const note = element("span", { className: "quiet" }, row.surprise ? "unexpected" : "");
  return element("details", { open },
    element("summary", {}, label, ` ${row.name}`, note), element("pre", {}, text));
}

function showCases(title, rows, shown = PAGE) {
  const rank = (row) => (row.surprise ? 0 : row.failed ? 1 : row.outcome === "pass" ? 3 : 2);
  const sorted = [...rows].sort((a, b) => rank(a) - rank(b));
  const entries = sorted.slice(0, shown).map((row, i) => caseEntry(row, i === 0 && rank(row) < 3));
  if (rows.length > shown) {
    const onclick = () => showCases(title, rows, shown + 5 * PAGE);
    entries.push(element("button", { onclick }, `Show more of ${rows.length}`));
  }
  $("cases").replaceChildren(element("h3", {}, `${title} (${rows.length})`), ...entries);
}

function cell(title, rows) {
  if (!rows) return element("td", {});
  const passes = rows.filter((row) => row.outcome === "pass").length;
  const failures = rows.filter((row) => row.failed);
  let className = passes === rows.length ? "pass" : passes ? "partial" : "unsupported";
  if (failures.length) className = failures.every((row) => row.ieee) ? "ieee" : "wrong";
  const onclick = () => showCases(title, rows);
  return element("td", {}, element("button", { className, title, onclick }, `${passes}/${rows.length}`));
}

function drawMatrix() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const rows = current.rows.filter((row) =>
    ($("ieee").checked || !row.ieee) && words.every((word) => row.text.includes(word)));
  const isRed = (row) => row.failed || row.surprise;
  const label = (row) => row.operator + ($("by-version").checked && row.version ? `-${row.version}` : "");
  const order = new Intl.Collator("en", { numeric: true }).compare;
  const lines = [...groupBy(rows, label)]
    .filter(([, members]) => !$("failing").checked || members.some(isRed))
    .sort(([a], [b]) => order(a, b));
  const present = new Set(lines.flatMap(([, members]) => members.map((row) => row.type)));
  const types = [...new Set([...data.types, ...present])].filter((type) => present.has(type));
  const headings = types.map((type) => element("th", {}, element("span", {}, type)));
  const body = lines.map(([name, members]) => {
    const byType = groupBy(members, (row) => row.type);
    const all = element("button", { onclick: () => showCases(name, members) }, name);
    return element("tr", {}, element("th", {}, all),
      ...types.map((type) => cell(`${name}, ${type}`, byType.get(type))));
  });
  $("matrix").replaceChildren(
    element("thead", {}, element("tr", {}, element("th", {}), ...headings)),
    element("tbody", {}, ...body));
  const failures = rows.filter(isRed);
  if (words.length && !$("failing").checked) showCases("Matching cases", rows);
  else showCases("Failures", failures);
}

function drawRuntime() {
  $("runtimes").replaceChildren(...data.runtimes.map((runtime) => element("button", {
    ariaPressed: String(runtime === current),
    onclick: () => { current = runtime; drawRuntime(); },
  }, runtime.title)));
  const parts = Object.entries(current.tallies);
  const outcomes = Object.keys(parts[0]?.[1] ?? {});
  $("tallies").replaceChildren(
    element("tr", {}, ...["cases", ...outcomes].map((name) => element("th", {}, name))),
    ...parts.map(([part, counts]) => element("tr", {}, element("th", {}, part),
      ...outcomes.map((outcome) => element("td", {}, String(counts[outcome]))))));
  drawMatrix();
}

// `from` and `to` are fractions of the track's width.
function bar(className, number, from, to, text) {
  const fill = element("i", {});
  const label = element("b", {}, text);
  const [left, right] = [Math.min(from, to) * 100, Math.max(from, to) * 100];
  const background = COLOURS[number % COLOURS.length];
  Object.assign(fill.style, { left: `${left}%`, width: `${right - left}%`, background });
  label.style.left = `${right}%`;
  return element("div", { className }, fill, label);
}

function drawSpeeds({ runtimes, medians, means }) {
  const logs = medians.flatMap(([, times]) => Object.values(times).map(Math.log));
  const [low, high] = [Math.min(...logs) - 1, Math.max(...logs)];
  const logRatios = (times) => runtimes.map((name) => Math.log(times[name] / times[runtimes[0]]));
  const spread = medians.flatMap(([, times]) => logRatios(times)).filter(Number.isFinite);
  const reach = 2 * Math.max(0.7, ...spread.map(Math.abs));
  const ratioBar = (log, number) => (number && Number.isFinite(log)
    ? [bar("track ratio", number, 0.5, 0.5 + log / reach, Math.exp(log).toFixed(2))] : []);
  const timeBar = (seconds, number) => (seconds
    ? [bar("track", number, 0, (Math.log(seconds) - low) / (high - low),
      `${Number((1e3 * seconds).toPrecision(3))} ms`)] : []);
  const line = (name, times, ratios) => element("tr", {}, element("th", {}, name),
    element("td", {}, ...times.flatMap(timeBar)), element("td", {}, ...ratios.flatMap(ratioBar)));
  const legend = runtimes.flatMap((name, number) => {
    const swatch = element("span", {}, " \u25a0 ");
    swatch.style.color = COLOURS[number % COLOURS.length];
    return [swatch, name];
  });
  const lines = medians.map(([name, times]) =>
    line(name, runtimes.map((runtime) => times[runtime]), logRatios(times)));
  const compared = runtimes.length > 1;
  if (compared) lines.push(line("geometric mean", [], means.map((mean) => Math.log(mean?.[0]))));
  $("speeds").querySelector("table").replaceChildren(
    element("thead", {}, element("tr", {}, element("th", {}, "case"),
      element("th", {}, "median time, log scale", ...legend),
      element("th", {}, compared ? `time over ${runtimes[0]}'s; the line is 1` : ""))),
    element("tbody", {}, ...lines));
  $("speeds").hidden = false;
}

$("notes").append(...data.notes.map((note) => element("li", {}, `${note}.`)));
$("versions").append(Object.entries(data.versions).map((pair) => pair.join(" ")).join(", "));
$("filters").oninput = drawMatrix;
$("filters").onsubmit = (event) => event.preventDefault();
drawRuntime();
if (data.speeds) drawSpeeds(data.speeds);
