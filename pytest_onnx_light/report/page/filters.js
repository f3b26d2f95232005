// Choosing cases, by the menus and by search.
const distinct = (values) => [...new Set(values)];
const lowerOperators = new Set(cases.map((item) => item.operator.toLowerCase()));
const presentTypes = new Set(cases.flatMap((item) => item.types));
const TYPES = distinct([...data.types, ...presentTypes]).filter((type) => presentTypes.has(type));
const SURPRISES = distinct(data.standings.map(([surprise]) => surprise)).filter(Boolean);

const TESTS = {
  status: (row, value) => (value === "known" ? row.known : value === "unexpected" ? row.surprise : row.surprise === value),
  outcome: (row, value) => (value === "failure" ? row.failed : row.outcome === value),
  ground: (row, value) => row.case.ground === value,
  op: (row, value) => row.case.operator.toLowerCase() === value.toLowerCase(),
  version: (row, value) => String(row.case.version) === value,
  type: (row, value) => row.case.types.includes(value),
  source: (row, value) => row.case.source === value,
  cause: (row, value) => row.cause?.id === value,
  text: (row, value) => row.case.lowerName.includes(value) || lowerMessages[row.message].includes(value),
  "version or opset": (row, value) => [row.case.version, row.case.opset].includes(Number(value)),
};

// A word that names an outcome, an operator, a type or a ground means that, and not its letters.
function searchTerms(query) {
  const terms = [];
  for (const [, quoted, word] of query.toLowerCase().matchAll(/"([^"]*)"?|(\S+)/g)) {
    const [, operator, version] = word?.match(/^(.+)-(\d+)$/) ?? [];
    if (!word) terms.push(["text", quoted]);
    else if (OUTCOMES.includes(word)) terms.push(["outcome", word]);
    else if (lowerOperators.has(word)) terms.push(["op", word]);
    else if (lowerOperators.has(operator)) terms.push(["op", operator], ["version", version]);
    else if (/^\d+$/.test(word) && terms.at(-1)?.[0] === "op") terms.push(["version or opset", word]);
    else if (presentTypes.has(word)) terms.push(["type", word]);
    else if (word === "ieee" || word === "convention") terms.push(["ground", word]);
    else terms.push(["text", word]);
  }
  return terms;
}

function filtered(rows) {
  const chosen = FILTERS.filter((key) => key !== "q" && state[key]).map((key) => [key, state[key]]);
  const terms = [...chosen, ...searchTerms(state.q)];
  return rows.filter((row) => terms.every(([key, value]) => TESTS[key](row, value)));
}

function buildFilters() {
  const menu = (key, label, values) => values.length > 1
    && select(key, label, [["", "any"], ...values.map((value) => [value, value])], { case: "" });
  const of = (field) => distinct(cases.map((item) => String(item[field]))).sort(natural);
  const expecting = data.standings.some(([, allowed]) => allowed);
  $("choices").append(...[
    menu("status", "Status", expecting ? ["unexpected", ...SURPRISES, "known"] : []),
    menu("outcome", "Outcome", ["failure", ...OUTCOMES]),
    menu("ground", "Ground", Object.keys(GROUNDS)),
    menu("op", "Operator", of("operator")),
    menu("version", "Version", of("version").filter((version) => version !== "0")),
    menu("type", "Type", TYPES),
    menu("source", "Source", of("source")),
    link({ ...NO_FILTER, case: "" }, { id: "clear" }, "Clear"),
  ].filter(Boolean));
  $("filters").onsubmit = (event) => {
    event.preventDefault();
    $("view").querySelector("a.case, #matrix a")?.focus();
  };
  // A search is one step of the history, however many letters it has.
  $("search").oninput = () => go({ q: $("search").value, case: "" }, state.q !== "");
}

function showFilters() {
  if ($("search").value !== state.q) $("search").value = state.q;
  for (const key of FILTERS) {
    const menu = $(`choose-${key}`);
    if (menu) Object.assign(menu, { value: state[key], className: state[key] ? "set" : "" });
  }
  $("clear").hidden = !FILTERS.some((key) => state[key]);
  const terms = searchTerms(state.q);
  const words = terms.map(([key, value]) => `${key === "op" ? "operator" : key} ${value}`);
  $("reading").textContent = terms.some(([key]) => key !== "text")
    ? `Read as ${words.join(", ")}. Put a word in "quotes" to find it in names and messages.` : "";
}
