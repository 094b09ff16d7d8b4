// The summary: the verdict on the run, and the counts, each of which is a filter.

const filterButtons = [];

function filterButton(facet, value, className, ...children) {
  const button = element("button", className, ...children);
  button.onclick = () => {
    if (!view.filters[facet].delete(value)) view.filters[facet].add(value);
    change();
  };
  filterButtons.push({ button, facet, value });
  return button;
}

const chip = (facet, label, size, tone) => filterButton(facet, label, tone, element("b", "", count(size)), label);
const toneOf = (verdict) => (verdict === "proved" ? "good" : verdict === "refuted" ? "bad" : "other");
const total = (verdicts) => verdicts.reduce((sum, { size }) => sum + size, 0);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items.filter((item) => item[key])) {
    if (!groups.has(item[key])) groups.set(item[key], []);
    groups.get(item[key]).push(item);
  }
  return [...groups];
}

function showSummary() {
  const failed = tests.filter((test) => test.failed).length;
  const skipped = tests.filter((test) => test.result === "SKIPPED").length;
  const all = count(tests.filter((test) => test.result !== "GONE").length);
  const known = tests.filter((test) => test.change === "Still failing").length;
  const verdict = failed ? `${count(failed)} of ${all} tests failed${known ? `, ${count(failed - known)} newly` : ""}`
    : skipped ? `${count(skipped)} of ${all} tests were skipped` : `No failure in ${all} tests`;
  $("verdict").textContent = verdict;
  $("verdict").className = failed > known ? "bad" : failed || skipped || tests.some((test) => test.result === "GONE") ? "other" : "good";
  document.title = `${verdict} · rir-lit`;
  const facts = [`${duration(data.elapsed)} on ${lanes.length} worker(s)`, data.validated && `functions of all tests: ${data.validated}`];
  $("facts").textContent = [...facts, data.tools, `rir-lit ${data.version}`].filter(Boolean).join("  ·  ");
  const ranked = [...tests].sort(ORDERS.result);
  for (const [label, group] of [...groupBy(ranked, "result"), ...groupBy(ranked, "change")]) {
    $("filters").append(chip("result", label, group.length, group[0].tone));
  }
}

/** Cells that are numbers are set to the right, and so are their headings. */
function table(className, headings, rows) {
  const isNumber = (column) => typeof rows[0]?.[column] === "number";
  const cell = (tag) => (value, column) =>
    element(tag, isNumber(column) ? "number" : "", typeof value === "number" ? value && count(value) : value);
  const node = element("table", className, headings && element("tr", "", ...headings.map(cell("th"))));
  for (const row of rows) node.append(element("tr", "", ...row.map(cell("td"))));
  return node;
}

function showValidation() {
  const all = tests.flatMap((test) => test.verdicts);
  const withVerdict = (verdicts, wanted) => total(verdicts.filter(({ verdict }) => verdict === wanted));
  const unproved = (verdicts) => total(verdicts.filter(({ verdict }) => isUnproved(verdict)));
  const known = ["proved", "refuted", "bounded", "unknown", "unsupported", "waived", NOT_VALIDATED];
  const present = known.filter((verdict) => withVerdict(all, verdict));
  const chips = present.map((verdict) => chip("verdict", verdict, withVerdict(all, verdict), toneOf(verdict)));
  if (unproved(all)) chips.push(element("span", "note", "together"), chip("verdict", "unproved", unproved(all), "other"));
  $("verdicts").append(element("span", "note", "Changed functions"), ...chips);
  $("validation").hidden = !all.length;

  const doubtsFirst = ([, a], [, b]) => withVerdict(b, "refuted") - withVerdict(a, "refuted") || unproved(b) - unproved(a) || total(b) - total(a);
  const byPass = groupBy(all, "pass").sort(doubtsFirst).map(([pass, group]) =>
    [filterButton("pass", pass, "", pass), ...present.map((verdict) => withVerdict(group, verdict))]);
  const byReason = groupBy(all.filter(({ verdict }) => isUnproved(verdict)), "reason").sort(doubtsFirst).map(([reason, group]) =>
    [filterButton("reason", reason, "", reason), groupBy(group, "verdict").map(([verdict]) => verdict).join(", "), total(group)]);
  $("tables").append(element("div", "pane", table("", ["Pass", ...present], byPass)));
  if (byReason.length) $("tables").append(element("div", "pane", table("", ["Why unproved", "Verdict", "Count"], byReason)));
  $("expand").onclick = () => {
    $("tables").hidden = !$("tables").hidden;
    $("expand").ariaExpanded = !$("tables").hidden;
    drawRows();
  };
}

