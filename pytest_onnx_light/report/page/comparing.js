// Two runtimes, or two runs of one: case by case, and by speed.
function otherRuntime(runtime, among = data.runtimes) {
  const others = among.filter((other) => other !== runtime);
  return others.find((other) => other.name === state.versus) ?? others[0];
}

function versusMenu(other, among) {
  const menu = select("versus", "against", among.map(({ name }) => [name, name]));
  menu.lastChild.value = other.name;
  return menu;
}

const DIFFERENCES = {
  "fails-here": (a, b) => `fails on ${a}, passes on ${b}`,
  "fails-there": (a, b) => `passes on ${a}, fails on ${b}`,
  "declined-here": (a) => `only ${a} declines`,
  "declined-there": (a, b) => `only ${b} declines`,
  "fails-otherwise": () => "both fail, in different ways",
  "fails-alike": () => "both fail alike",
  "only-here": (a) => `ran only on ${a}`,
  "only-there": (a, b) => `ran only on ${b}`,
};

function difference(here, there) {
  if (!here || !there) return here ? "only-here" : "only-there";
  if (here.outcome === there.outcome) return here.failed ? "fails-alike" : [];
  if (here.outcome === "unsupported") return "declined-here";
  if (there.outcome === "unsupported") return "declined-there";
  return !there.failed ? "fails-here" : here.failed ? "fails-otherwise" : "fails-there";
}

function compareView(runtime) {
  const other = otherRuntime(runtime);
  const rows = filtered([...runtime.rows, ...other.rows.filter((row) => !runtime.byName.has(row.case.name))]);
  const sides = (row) => [runtime, other].map((side) => side.byName.get(row.case.name));
  const kinds = groupBy(rows, (row) => difference(...sides(row)));
  const present = Object.keys(DIFFERENCES).filter((kind) => kinds.has(kind));
  const chosen = present.includes(state.difference) ? state.difference : present[0];
  function line(row) {
    const [here, there] = sides(row);
    const marks = [here, there].map((side) => (side ? badge(side.outcome) : styled("span", "badge", "not run")));
    return element("li", {}, caseLink(here?.message ? here : there ?? here, ...marks));
  }
  return [
    styled("div", "versus", element("h2", {}, runtime.name), versusMenu(other, data.runtimes.filter((item) => item !== runtime))),
    element("nav", { id: "differences", ariaLabel: "Difference" }, present.map((kind) =>
      link({ difference: kind, case: "" }, { ariaCurrent: kind === chosen ? "true" : null },
        element("b", {}, figure(kinds.get(kind).length)), ` ${DIFFERENCES[kind](runtime.name, other.name)}`))),
    chosen ? pagedList("ul", "cases", kinds.get(chosen), line) : styled("p", "empty", "No case differs."),
  ];
}

function timing(name, time) {
  return time && styled("span", "timing", styled("span", "quiet", name), element("b", {}, time.text), styled("span", "quiet", time.spread));
}

// The bar grows from the middle, on a log scale.
function ratioBar(ratio, reach, noisy) {
  const half = (50 * Math.abs(Math.log(ratio))) / reach;
  const bar = styled("i", noisy ? "noise" : ratio > 1 ? "slower" : "faster");
  Object.assign(bar.style, { width: `${half}%`, left: `${ratio > 1 ? 50 : 50 - half}%` });
  return styled("span", "track", bar);
}

function speedView(runtime) {
  const timed = data.runtimes.filter((item) => Object.hasOwn(data.speeds, item.name));
  if (!timed.includes(runtime)) return styled("p", "empty", `Nothing was timed on ${runtime.name}.`);
  const other = otherRuntime(runtime, timed);
  const [ours, theirs] = [runtime, other].map((side) => new Map(side ? data.speeds[side.name] : []));
  const lines = filtered(runtime.rows).filter((row) => ours.has(row.case.name)).map(({ case: { name } }) => {
    const [a, b] = [ours.get(name), theirs.get(name)];
    const ratio = b && a.median / b.median;
    return { name, a, b, ratio, noisy: b && (a.noise === null || b.noise === null || Math.abs(a.median - b.median) <= a.noise + b.noise) };
  }).sort((x, y) => (y.ratio ?? 0) - (x.ratio ?? 0) || y.a.median - x.a.median);
  const logs = lines.filter((line) => line.ratio).map((line) => Math.log(line.ratio));
  const reach = Math.max(Math.LN2, ...logs.map(Math.abs));
  const mean = Math.exp(logs.reduce((sum, log) => sum + log, 0) / logs.length);
  const judgement = ({ a, b, ratio, noisy }) =>
    (a.noise === null || b.noise === null ? "too few rounds" : noisy ? "within noise" : ratio > 1 ? "slower" : "faster");
  const draw = (line) => styled("li", line.noisy ? "speed noisy" : "speed",
    styled("span", "name", line.name),
    line.ratio && styled("span", "ratio", element("b", {}, line.ratio.toFixed(2)), ` ${judgement(line)}`),
    line.ratio && ratioBar(line.ratio, reach, line.noisy),
    styled("span", "timings", timing(runtime.name, line.a), timing(other?.name, line.b)));
  return [
    styled("div", "versus", element("h2", {}, runtime.name), other && versusMenu(other, timed.filter((item) => item !== runtime))),
    logs.length > 0 && element("p", { id: "mean" }, "Geometric mean ", element("b", {}, mean.toFixed(2)),
      ` of ${other.name}'s time, over ${counted(logs.length, "case")}.`),
    styled("p", "quiet", "Each time is a median, ± half the interquartile range. Two times are within noise if those ranges overlap. ",
      data.preparation.map((note) => `${note}. `)),
    element("div", { id: "speeds" }, pagedList("ul", "speeds", lines, draw)),
  ];
}
