// The results, as html.py packs them.
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const OUTCOMES = ["wrong", "crash", "timeout", "error", "unsupported", "pass"];
const GROUNDS = data.grounds;
const NO_TYPE = "other";
const natural = new Intl.Collator("en", { numeric: true }).compare;

const cases = data.cases.map(([name, operator, version, opset, types, ground, source]) => ({
  name, operator, version, opset, ground, source,
  types: types.length ? types : [NO_TYPE],
  label: version ? `${operator}-${version}` : operator,
  lowerName: name.toLowerCase(),
}));
const lowerMessages = data.messages.map((text) => text.toLowerCase());

// What needs attention comes first.
const urgency = (row) => (row.surprise ? 0 : 10) + OUTCOMES.indexOf(row.outcome);

for (const runtime of data.runtimes) {
  runtime.rows = runtime.rows.map(([number, outcome, standing, message = 0, cause = -1, details = -1]) => {
    const [surprise, allowed, reason] = data.standings[standing];
    const row = { case: cases[number], outcome: data.outcomes[outcome], surprise, allowed, reason, message, details };
    row.cause = runtime.causes[cause];
    row.failed = row.outcome !== "pass" && row.outcome !== "unsupported";
    row.known = allowed !== null && !surprise && row.outcome !== "pass";
    row.red = Boolean(surprise) || (row.failed && !row.known);
    return row;
  }).sort((a, b) => urgency(a) - urgency(b));
  runtime.byName = new Map(runtime.rows.map((row) => [row.case.name, row]));
  runtime.red = runtime.rows.filter((row) => row.red);
  runtime.causes.forEach((cause, number) => Object.assign(cause, { id: String(number + 1), rows: [] }));
  for (const row of runtime.rows) row.cause?.rows.push(row);
}

// The bulk of the file is unpacked only when a case is opened.
let unpacked;
function allDetails() {
  if (!unpacked) {
    const text = atob($("packed").textContent);
    const bytes = new Uint8Array(text.length);
    for (let i = 0; i < text.length; i++) bytes[i] = text.charCodeAt(i);
    unpacked = new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"))).json();
  }
  return unpacked;
}

function groupBy(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of [keysOf(item)].flat()) {
      if (!groups.has(key)) groups.set(key, []);
      groups.get(key).push(item);
    }
  }
  return groups;
}
