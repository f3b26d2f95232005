// Drawing what the address names, while keeping the reader's place.
const VIEWS = {
  "": ["Overview", overview],
  cases: ["Cases", casesView],
  matrix: ["Matrix", matrixView],
  ...(data.runtimes.length > 1 && { compare: ["Compare", compareView] }),
  ...(Object.keys(data.speeds).length && { speed: ["Speed", speedView] }),
};
const narrow = matchMedia("(max-width: 999px)");
const drawn = {};

// A cause is one runtime's own; everything else carries over.
const switchTo = (runtime) => ({ runtime: runtime.name, cause: "", versus: state.versus === runtime.name ? "" : state.versus });

// Returns whether it was drawn anew.
function redraw(id, keys, draw) {
  const signature = JSON.stringify(keys.map((key) => state[key]));
  if (drawn[id] === signature) return false;
  drawn[id] = signature;
  $(id).replaceChildren(...element("div", {}, draw()).childNodes);
  return true;
}

function runtimeTabs(current) {
  return data.runtimes.map((runtime) => link(switchTo(runtime), { id: `runtime-${data.runtimes.indexOf(runtime)}`, ariaCurrent: runtime === current ? "true" : null },
    styled("span", "name", runtime.name), runtime.version && styled("span", "version", runtime.version),
    runtime.red.length > 0 && styled("span", "count", figure(runtime.red.length))));
}

function findAgain({ id, key }, root = document) {
  return (id && $(id)) || [...root.querySelectorAll("[data-key]")].find((node) => node.dataset.key === key);
}

function render() {
  const active = document.activeElement;
  const was = { id: active.id, key: active.dataset.key, inPane: $("pane").contains(active), state, open: !$("pane").hidden };
  readAddress();
  const runtime = currentRuntime();
  if (!Object.hasOwn(VIEWS, state.view)) state.view = "";
  redraw("runtimes", ["runtime", "versus"], () => runtimeTabs(runtime));
  $("filters").hidden = !state.view;
  showFilters();
  const viewKeys = KEYS.filter((key) => !(key in NO_CHOICE));
  const newView = redraw("view", viewKeys, () => VIEWS[state.view][1](runtime));
  const open = Boolean(state.case || (state.row && state.view === "matrix"));
  const newPane = redraw("pane", KEYS, () => open && (state.case ? casePane(runtime) : cellPane(runtime)));
  $("pane").hidden = !open;
  $("page").inert = open && narrow.matches;
  refreshLinks(document);
  if (newView) scrollTo(0, 0);
  if (newPane) $("pane").scrollTop = 0;
  const first = runtime.red[0] ?? runtime.rows.find((row) => row.failed);
  Object.assign($("skip"), { hidden: !first, href: address({ case: first?.case.name }) });
  if (newView) $("view").querySelector("#matrix [aria-current]")?.scrollIntoView({ block: "center", inline: "center" });
  placeFocus(was, open);
}

function placeFocus(was, open) {
  const chose = ["row", "column", "case"].some((key) => state[key] && state[key] !== was.state[key]);
  const left = was.open && (!open || (was.state.case && !state.case));
  let target = null;
  if (chose && open) target = $("pane-title");
  else if (left && (was.inPane || document.activeElement === document.body)) {
    const { row, column } = was.state;
    const change = was.state.case ? { case: was.state.case } : { row, column, case: "" };
    target = findAgain({ key: JSON.stringify(change) }) ?? findAgain(was);
  } else if (document.activeElement !== document.body) return;
  else if (was.id || was.key) target = findAgain(was);
  else return;
  if (!target?.offsetParent) target = open ? $("pane-title") : $("view");
  target.focus({ preventScroll: target === $("view") });
}

// Through the cases of the list on show.
function step(by) {
  const inCell = state.row && state.view === "matrix";
  const names = inCell ? cellRows(currentRuntime()).map((row) => row.case.name)
    : distinct([...$("view").querySelectorAll("a.case, a.step")].map((node) => node.change.case));
  const name = names[names.indexOf(state.case) + by];
  if (!name) return;
  findAgain({ key: JSON.stringify({ case: name }) }, $("view"))?.scrollIntoView({ block: "nearest" });
  go({ case: name }, Boolean(state.case));
}

function onKey(event) {
  if (event.ctrlKey || event.metaKey || event.altKey || event.target.matches("input, select")) return;
  if (event.key === "Escape") $("close")?.click();
  else if (event.key === "j" || event.key === "k") step(event.key === "j" ? 1 : -1);
  else if (event.key === "/") {
    event.preventDefault();
    $("filters").hidden = false;
    $("search").focus();
    if (!state.view) go({ view: "cases", case: "" });
  }
}

$("view").tabIndex = -1;
$("notices").append(...data.alarms.map((text) => styled("pre", "notice", text)));
$("versions").append(data.footnotes.join(" · "));
$("views").append(...Object.entries(VIEWS).map(([view, [title]]) => link({ view, ...NO_CHOICE }, { marks: ["view"] }, title)));
buildFilters();
addEventListener("popstate", render);
addEventListener("keydown", onKey);
narrow.onchange = render;
render();
