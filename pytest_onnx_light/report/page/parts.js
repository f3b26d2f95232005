// Pieces that several views use.
const PAGE = 200;

// Strings among the children become text nodes, and never markup.
function element(tag, properties, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children.flat(2).filter((child) => child || child === ""));
  return node;
}

const styled = (tag, className, ...children) => element(tag, { className }, ...children);
const figure = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${figure(number)} ${noun}${number === 1 ? "" : "s"}`;
const badge = (outcome) => styled("span", `badge ${outcome}`, outcome);
// As Result.has_ground.
const hasGround = (row) =>
  row.failed && (row.case.ground !== "text" || (row.outcome === "wrong" && row.case.source !== "yours"));
const groundBadge = (ground) => element("span", { className: "badge ground", title: GROUNDS[ground] }, ground);

function badges(row) {
  return [
    badge(row.outcome),
    row.surprise && styled("span", "badge surprise", row.surprise),
    row.known && styled("span", "badge known", "known"),
    hasGround(row) && groundBadge(row.case.ground),
  ];
}

function command(text) {
  const code = element("code", {}, text);
  const button = element("button", { className: "copy", type: "button", ariaLive: "polite" }, "Copy");
  button.onclick = async () => {
    getSelection().selectAllChildren(code);
    // A page served over plain HTTP has no navigator.clipboard.
    const done = await navigator.clipboard?.writeText(text).then(() => true, () => false);
    button.textContent = done || document.execCommand("copy") ? "Copied" : "Selected";
    setTimeout(() => { button.textContent = "Copy"; }, 1500);
  };
  return styled("div", "command", code, button);
}

// A long list comes a page at a time.
function pagedList(tag, className, items, draw, first = PAGE) {
  const list = styled(tag, className);
  const more = element("button", { className: "more", type: "button" });
  function extend(count) {
    const added = items.slice(list.children.length, list.children.length + count).map(draw);
    list.append(...added);
    more.hidden = list.children.length === items.length;
    more.textContent = `Show more (${figure(items.length - list.children.length)} left)`;
    return added;
  }
  more.onclick = () => {
    const [next] = extend(PAGE);
    refreshLinks(list);
    next.querySelector("a")?.focus();
  };
  extend(first);
  return [list, more];
}

function caseLink(row, ...before) {
  return link({ case: row.case.name }, { className: "case", marks: ["case"] },
    styled("span", "badges", before.length ? before : badges(row)),
    styled("span", "name", row.case.name),
    row.message > 0 && styled("span", "message", data.messages[row.message].slice(0, 200)));
}

function caseList(rows, first) {
  if (!rows.length) return styled("p", "empty", "No case matches.");
  return pagedList("ul", "cases", rows, (row) => element("li", {}, caseLink(row)), first);
}

function select(key, label, options, change = {}) {
  const node = element("select", { id: `choose-${key}` },
    options.map(([value, text]) => element("option", { value }, text)));
  node.dataset.key = node.id;
  node.onchange = () => go({ [key]: node.value, ...change });
  return element("label", {}, styled("span", "", label), node);
}
