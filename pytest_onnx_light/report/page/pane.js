// One case: what went wrong, the values, the model and the commands.
function paneHead(title, closing, word) {
  return styled("div", "head", element("h2", { id: "pane-title", tabIndex: -1 }, title), link(closing, { id: "close" }, word));
}

// The index of a row of the excerpt, which counts through all dimensions but the last.
function rowIndex(shape, row) {
  const index = [];
  for (const size of shape.slice(0, -1).reverse()) {
    index.unshift(row % size);
    row = Math.floor(row / size);
  }
  return `[${[...index, ":"].join(",")}]`;
}

function grid({ shape, origin: [top, left], cells, wrong = [] }) {
  const width = cells[0].length;
  const cell = (text, at) => element("td", { className: wrong.includes(at) ? "bad" : "" }, text);
  if (shape.length < 2) {
    // A vector wraps, with each element under its index.
    return styled("div", "vector", cells[0].map((text, x) =>
      element("span", { className: wrong.includes(x) ? "bad" : "" }, shape.length > 0 && element("small", {}, String(left + x)), text)));
  }
  return element("div", { className: "grid", tabIndex: 0 }, element("table", {},
    element("tr", {}, element("td", {}), cells[0].map((_, x) => element("th", {}, String(left + x)))),
    cells.map((row, y) => element("tr", {}, element("th", {}, rowIndex(shape, top + y)), row.map((text, x) => cell(text, y * width + x))))));
}

function faultMap({ map, shape }) {
  const [width, height] = [map[0].length, map.length];
  const canvas = element("canvas", { width, height, role: "img", ariaLabel: "Where the wrong elements lie" });
  const pen = canvas.getContext("2d");
  map.forEach((row, y) => [...row].forEach((digit, x) => {
    pen.fillStyle = `rgba(226, 56, 46, ${digit === "0" ? 0 : 0.64 + digit / 25})`;
    pen.fillRect(x, y, 1, 1);
  }));
  const scale = Math.min(20, 320 / width, 120 / height);
  Object.assign(canvas.style, { width: `${width * scale}px`, height: `${Math.max(height * scale, 14)}px` });
  const down = shape.length > 1 ? ", the others down" : "";
  return styled("figure", "map", canvas, styled("figcaption", "quiet", `Wrong elements are red. The last dimension runs across${down}.`));
}

function tensor(excerpt) {
  const { role, name, what, shape, cells, text } = excerpt;
  const shown = cells ? cells.length * cells[0].length : 0;
  const size = shape?.reduce((a, b) => a * b, 1);
  return styled("section", `tensor ${role}`,
    element("h4", {}, styled("span", "role", role), ` ${name} `,
      styled("span", "quiet", what, shown < size && `, ${shown} of ${figure(size)} elements`)),
    cells ? grid(excerpt) : text && element("pre", {}, text));
}

const titled = (title, ...children) => children.flat().some(Boolean) && element("section", {}, element("h3", {}, title), ...children);

function evidenceOf({ commands, evidence, text, model }) {
  const isOutput = ({ role }) => role === "expected" || role === "actual";
  // Vectors share one width, so that an element is in the same place in each.
  const elements = evidence.filter(({ shape }) => shape?.length < 2).flatMap(({ cells }) => cells[0]);
  $("pane").style.setProperty("--element", `${Math.max(3, ...elements.map((item) => item.length))}ch`);
  return [
    text && element("pre", { id: "details" }, text),
    Object.entries(commands).map(([what, line]) => titled(what[0].toUpperCase() + what.slice(1), command(line))),
    titled("Outputs", evidence.filter((item) => item.map).map(faultMap), evidence.filter(isOutput).map(tensor)),
    titled("Inputs", evidence.filter((item) => !isOutput(item)).map(tensor)),
    titled("Model", model && element("pre", { id: "model" }, model)),
  ];
}

// The first wrong element of a wide excerpt may lie beyond the pane's edge.
function revealFaults(root) {
  for (const box of root.querySelectorAll(".grid")) {
    const bad = box.querySelector(".bad");
    if (bad && bad.offsetLeft + bad.offsetWidth > box.clientWidth) box.scrollLeft = bad.offsetLeft - box.clientWidth / 2;
  }
}

function casePane(runtime) {
  const head = paneHead(state.case, { case: "" }, state.row ? "Back" : "Close");
  const row = runtime.byName.get(state.case);
  const elsewhere = data.runtimes.length > 1 && styled("p", "elsewhere", data.runtimes.map((other) =>
    other.byName.has(state.case) && link(switchTo(other), { ariaCurrent: other === runtime ? "true" : null },
      badge(other.byName.get(state.case).outcome), ` ${other.name}`)));
  if (!row) return [head, styled("p", "empty", `This case did not run on ${runtime.name}.`), elsewhere];
  const { label, opset, types, ground } = row.case;
  const evidence = element("div", { id: "evidence" });
  if (row.details >= 0) {
    allDetails().then((all) => {
      evidence.append(element("div", {}, evidenceOf(all[row.details])));
      revealFaults(evidence);
    });
  }
  const fact = (name, ...value) => [element("dt", {}, name), element("dd", {}, ...value)];
  return [
    head,
    styled("p", "badges", badges(row), styled("span", "quiet", [label, opset && `opset ${opset}`, ...types].filter(Boolean).join(" · "))),
    row.message > 0 && element("pre", { id: "message" }, data.messages[row.message]),
    element("dl", {},
      row.surprise && fact("To do", advice(row.surprise)),
      (row.surprise || row.known) && row.allowed && fact("On file", row.allowed.join(" or "), row.reason && `: ${row.reason}`),
      hasGround(row) && fact("Ground", GROUNDS[ground]),
      row.cause && fact("Cause", link(toCases({ cause: row.cause.id }), {}, row.cause.summary))),
    elsewhere,
    evidence,
  ];
}
