// All that the page shows follows from its address, so links, reload and Back work.
const FILTERS = ["q", "status", "outcome", "ground", "op", "version", "type", "source", "cause"];
const KEYS = ["runtime", "view", ...FILTERS, "versus", "difference", "versions", "row", "column", "case"];
const cleared = (keys) => Object.fromEntries(keys.map((key) => [key, ""]));
const NO_CHOICE = cleared(["row", "column", "case"]);
const NO_FILTER = cleared(FILTERS);
let state = {};

function readAddress() {
  const given = new URLSearchParams(location.hash.slice(1));
  state = Object.fromEntries(KEYS.map((key) => [key, given.get(key) ?? ""]));
}

function address(change) {
  const next = { ...state, ...change };
  return `#${KEYS.filter((key) => next[key]).map((key) => `${key}=${encodeURIComponent(next[key].toWellFormed?.() ?? next[key])}`).join("&")}`;
}

function go(change, replace = false) {
  history[replace ? "replaceState" : "pushState"](null, "", address(change));
  render();
}

function currentRuntime() {
  return data.runtimes.find((runtime) => runtime.name === state.runtime)
    ?? data.runtimes.find((runtime) => runtime.red.length)
    ?? data.runtimes.filter((runtime) => Object.hasOwn(data.speeds, runtime.name))[1] // against the baseline
    ?? data.runtimes[0]
    ?? { name: "", rows: [], red: [], causes: [], notes: [], byName: new Map() };
}

// `change` is what the link does to the address. `key` finds it again after a redraw.
function link(change, properties, ...children) {
  const node = element("a", { change, ...properties }, ...children);
  node.dataset.key ??= JSON.stringify(change);
  return node;
}

function refreshLinks(root) {
  for (const node of root.querySelectorAll("a")) {
    if (!node.change) continue;
    node.href = address(node.change);
    if (node.marks) node.ariaCurrent = node.marks.every((key) => state[key] === node.change[key]) ? "true" : null;
  }
}
