// Why the run is red, its totals, and the causes.
const ADVICE = {
  "new failure": "The expectations file has no such failure. Mend the runtime, or record the failure with",
  "changed failure": "A known failure has become another kind. Look at why, and record the change with",
  "lost support": "The runtime declines what it used to run. Restore it, or record the loss with",
  "declined in scope": "The runtime declines what its scope claims. Support it, narrow the scope, or record the gap with",
  "unexpected pass": "What did not pass now does. So that the fault cannot return, update the file with",
};
const advice = (kind) => [`${ADVICE[kind]} `, styled("code", "flag", "--onnx-update-expect"), "."];
const toCases = (filters) => ({ ...NO_FILTER, ...NO_CHOICE, view: "cases", ...filters });

function verdict(runtime) {
  const expecting = runtime.rows.some((row) => row.allowed);
  const red = runtime.red.length;
  const passes = runtime.rows.some((row) => row.outcome === "pass");
  let text = expecting ? "Every outcome is as expected" : passes ? "No case fails" : "No case passes";
  if (red) text = expecting ? counted(red, "unexpected outcome") : counted(red, "failure");
  const sound = !red && (passes || expecting) && !data.alarms.length;
  const rest = `${counted(runtime.rows.length, "case")} ran`;
  return element("section", { id: "verdict", className: red ? "red" : sound ? "green" : "" },
    element("h2", {}, text), element("p", {}, [rest, ...runtime.notes].join(" · ")));
}

function surprises(runtime) {
  const kinds = groupBy(runtime.rows.filter((row) => row.surprise), (row) => row.surprise);
  return element("div", { id: "surprises" }, Object.keys(ADVICE).filter((kind) => kinds.has(kind)).map((kind) =>
    styled("section", "surprises",
      element("h3", {}, link(toCases({ status: kind }), {}, `${kind[0].toUpperCase()}${kind.slice(1)}: ${figure(kinds.get(kind).length)}`)),
      styled("p", "quiet", advice(kind)),
      caseList(kinds.get(kind), kinds.get(kind).length > 6 ? 4 : 6))));
}

function totals(runtime) {
  const byOutcome = groupBy(runtime.rows, (row) => row.outcome);
  return element("div", { id: "totals" }, OUTCOMES.map((outcome) => {
    const rows = byOutcome.get(outcome) ?? [];
    const byGround = groupBy(rows, (row) => row.case.ground);
    return styled("div", `total ${rows.length ? outcome : "none"}`,
      link(toCases({ outcome }), { className: "all" }, element("b", {}, figure(rows.length)), ` ${outcome}`),
      Object.keys(GROUNDS).filter((ground) => byGround.has(ground)).map((ground) =>
        link(toCases({ outcome, ground }), { className: "part", title: GROUNDS[ground] },
          styled("span", "", ground), ` ${figure(byGround.get(ground).length)}`)));
  }));
}

function causeCard(cause, largest) {
  const { rows } = cause;
  const fresh = rows.filter((row) => row.surprise).length;
  const grounds = groupBy(rows.some(hasGround) ? rows : [], (row) => row.case.ground);
  const bar = styled("i", rows[0].outcome);
  bar.style.width = `${(100 * rows.length) / largest}%`;
  return styled("li", "cause",
    styled("div", "size", element("b", {}, figure(rows.length)), styled("span", "bar", bar)),
    styled("div", "about",
      link(toCases({ cause: cause.id }), { className: "sentence" },
        cause.claim, styled("span", "quiet", cause.summary.slice(cause.claim.length))),
      styled("p", "badges", badge(rows[0].outcome),
        fresh > 0 && styled("span", "badge surprise", `${figure(fresh)} unexpected`),
        rows.every((row) => row.known) && styled("span", "badge known", "known"),
        Object.keys(GROUNDS).filter((ground) => grounds.has(ground)).map((ground) =>
          element("span", { className: "badge ground", title: GROUNDS[ground] }, `${ground} ${figure(grounds.get(ground).length)}`)),
        styled("span", "example", "smallest: ", link({ case: cause.example }, { className: "step", marks: ["case"] }, cause.example))),
      rows[0].failed && command(cause.command)));
}

function causeSection(id, title, causes, first) {
  const largest = Math.max(...causes.map((cause) => cause.rows.length));
  return causes.length > 0 && element("section", { id },
    element("h2", {}, `${title} `, styled("span", "quiet", figure(causes.length))),
    pagedList("ol", "causes", causes, (cause) => causeCard(cause, largest), first));
}

function overview(runtime) {
  const kind = (cause) => (!cause.rows[0].failed ? "declined" : cause.rows.some((row) => row.red) ? "red" : "known");
  const kinds = groupBy(runtime.causes, kind);
  return [
    verdict(runtime), surprises(runtime), totals(runtime),
    causeSection("causes", "Causes, the most important first", kinds.get("red") ?? [], 20),
    causeSection("backlog", "Backlog: causes of known failures", kinds.get("known") ?? [], 20),
    causeSection("declined", "What is declined", kinds.get("declined") ?? [], 5),
    data.stale.length > 0 && [element("h2", {}, "Expectations that match no case"), element("pre", {}, data.stale.join("\n"))],
  ];
}

function casesView(runtime) {
  const rows = filtered(runtime.rows);
  const cause = runtime.causes.find((item) => item.id === state.cause);
  return [
    cause && styled("section", "chosen", element("p", {}, cause.summary), command(cause.command)),
    element("h2", { id: "count" }, counted(rows.length, "case")),
    caseList(rows),
  ];
}
