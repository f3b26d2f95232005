// Operators down, types across. A case is filed under each of its types.
const rowLabel = (row) => (state.versions === "together" ? row.case.operator : row.case.label);
const LOOKS = {
  surprise: "unexpected", wrong: "fails by the text", soft: "fails on other grounds only", known: "known failures",
  pass: "all pass", partial: "some declined", unsupported: "all declined",
};

function look(rows) {
  if (rows.some((row) => row.surprise)) return "surprise";
  const failures = rows.filter((row) => row.failed);
  if (failures.length && failures.every((row) => row.known)) return "known";
  if (failures.length) return failures.some((row) => row.case.ground === "text") ? "wrong" : "soft";
  const passes = rows.filter((row) => row.outcome === "pass").length;
  return passes === rows.length ? "pass" : passes ? "partial" : "unsupported";
}

function matrixCell(label, type, rows) {
  if (!rows) return element("td", {});
  const passes = rows.filter((row) => row.outcome === "pass").length;
  const className = look(rows);
  const title = `${label}, ${type}: ${passes} of ${rows.length} pass (${LOOKS[className]})`;
  return element("td", {}, link({ row: label, column: type, case: "" },
    { className, title, ariaLabel: title, tabIndex: -1, marks: ["row", "column"] }, `${passes}/${rows.length}`));
}

// The matrix is one stop for Tab; the arrows move inside it.
function moveInMatrix(event) {
  const [down, across] = { ArrowUp: [-1, 0], ArrowDown: [1, 0], ArrowLeft: [0, -1], ArrowRight: [0, 1] }[event.key] ?? [];
  const cell = event.target.closest("td, th");
  if (down === undefined || !cell || event.altKey) return;
  event.preventDefault();
  let [y, x] = [cell.parentNode.rowIndex, cell.cellIndex];
  for (let next = cell; next;) {
    next = event.currentTarget.rows[y += down]?.cells[x += across];
    if (next?.querySelector("a")) return next.querySelector("a").focus();
  }
}

function matrixView(runtime) {
  const rows = filtered(runtime.rows);
  const lines = [...groupBy(rows, rowLabel)].sort(([a], [b]) => natural(a, b));
  const present = new Set(rows.flatMap((row) => row.case.types));
  const types = TYPES.filter((type) => present.has(type));
  const body = lines.map(([label, members]) => {
    const byType = groupBy(members, (row) => row.case.types);
    const all = link({ row: label, column: "", case: "" }, { tabIndex: -1, marks: ["row", "column"] }, label);
    return element("tr", {}, element("th", { scope: "row" }, all), types.map((type) => matrixCell(label, type, byType.get(type))));
  });
  const table = element("table", { id: "matrix", onkeydown: moveInMatrix },
    element("thead", {}, element("tr", {}, element("td", {}),
      types.map((type) => element("th", { scope: "col" }, element("span", {}, type))))),
    element("tbody", {}, body));
  let stop = ["a.surprise", "a.wrong", "a.soft", "a"].map((kind) => table.querySelector(kind)).find(Boolean);
  if (stop) stop.tabIndex = 0;
  table.addEventListener("focusin", ({ target }) => {
    stop.tabIndex = -1;
    (stop = target).tabIndex = 0;
  });
  const together = state.versions === "together";
  return [
    styled("p", "legend", "Passes out of cases: ",
      Object.entries(LOOKS).map(([name, text]) => styled("span", `badge ${name}`, text)),
      link({ versions: together ? "" : "together", ...NO_CHOICE }, { id: "versions-apart" }, together ? "Versions apart" : "Versions together")),
    rows.length ? element("div", { id: "scroller", tabIndex: -1 }, table) : styled("p", "empty", "No case matches."),
  ];
}

function cellRows(runtime) {
  return filtered(runtime.rows).filter((row) =>
    rowLabel(row) === state.row && (!state.column || row.case.types.includes(state.column)));
}

function cellPane(runtime) {
  const rows = cellRows(runtime);
  const title = [state.row, state.column].filter(Boolean).join(", ");
  return [paneHead(title, NO_CHOICE, "Close"), styled("p", "quiet", `${counted(rows.length, "case")} on ${runtime.name}`), caseList(rows)];
}
