// The list of tests, of which only the rows in sight exist, and the start of the page.

const ROW_HEIGHT = 28;
const isOneSuite = new Set(tests.map((test) => test.name.split(" :: ")[0])).size === 1;

/** Applies the search, the filters and the order. */
function filterTests() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const reasons = (test) => (test.runs ?? []).flatMap((run) => run.others.flat()).join(" ");
  const text = (test) => (test.text ??= `${test.name}\n${test.output ?? reasons(test)}`.toLowerCase());
  const filters = Object.entries(view.filters).filter(([, wanted]) => wanted.size);
  const passes = (test) => filters.every(([facet, wanted]) => test.facets[facet].some((it) => wanted.has(it)));
  view.shown = tests.filter((test) => passes(test) && words.every((word) => text(test).includes(word)));
  view.shown.sort(ORDERS[$("order").value]);
  for (const { button, facet, value } of filterButtons) button.ariaPressed = view.filters[facet].has(value);
  $("rows").style.height = `${view.shown.length * ROW_HEIGHT}px`;
  $("shown").textContent = `${count(view.shown.length)} of ${count(tests.length)} shown`;
  $("clear").hidden = !filters.length && !words.length;
  $("list").scrollTop = 0;
  drawTimeline();
}

function drawRows() {
  const first = Math.floor($("list").scrollTop / ROW_HEIGHT);
  const rows = view.shown.slice(first, first + Math.ceil($("list").clientHeight / ROW_HEIGHT) + 1).map((test, at) => {
    const name = element("bdi", "", isOneSuite ? test.name.replace(/^.*? :: /s, "") : test.name);
    const time = test.seconds !== null && duration(test.seconds);
    const note = element("span", "note", $("order").value === "time" ? time : (test.change ?? time));
    const row = element("div", "row", element("span", `badge ${test.tone}`, test.result), element("span", "name", name), note);
    Object.assign(row, { role: "option", ariaSelected: test === view.selected, title: test.name, onclick: () => choose(test) });
    if (test === view.selected) row.id = "chosen";
    row.style.top = `${(first + at) * ROW_HEIGHT}px`;
    return row;
  });
  $("rows").replaceChildren(...rows);
  $("list").setAttribute("aria-activedescendant", "chosen");
}

function showSelected() {
  const [list, top] = [$("list"), view.shown.indexOf(view.selected) * ROW_HEIGHT];
  if (top >= 0) list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
  drawRows();
  const notice = () => view.missing
    ? Object.assign(element("p", "place", `The link names a test that is not in this report: ${view.missing}`), { role: "alert" })
    : element("p", "note", "No test matches.");
  $("detail").replaceChildren(...(view.selected ? describe(view.selected) : [notice()]));
  $("detail").scrollTop = 0;
  for (const pane of $("detail").querySelectorAll("pre")) {
    const line = pane.querySelector(".failing") ?? pane.querySelector(".bad, .good");
    if (line) pane.scrollTop = line.offsetTop - pane.clientHeight / 2;
  }
}

/** Shows `test`, or that there is none, and makes the address a link to that. */
function choose(test, gesture) {
  Object.assign(view, { selected: test, missing: undefined });
  showSelected();
  writeAddress(gesture);
}

/** Follows a change of the search or the filters. The chosen test stays if it is still in the list. */
function change(gesture) {
  filterTests();
  choose(view.shown.includes(view.selected) ? view.selected : view.shown[0], gesture);
}

function showAddress() {
  readAddress();
  filterTests();
  if (!view.missing) view.selected ??= view.shown[0];
  lastGesture = undefined;
  showSelected();
}

$("search").oninput = () => change("typing");
$("order").onchange = () => (filterTests(), choose(view.shown[0]));
$("clear").onclick = () => {
  Object.values(view.filters).forEach((wanted) => wanted.clear());
  $("search").value = "";
  change();
};
$("list").onscroll = drawRows;
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => (drawTimeline(), drawRows());
onkeydown = (event) => {
  // In a pane, and in the menu of orders, the arrows keep their usual meaning.
  const step = !event.target.closest("#detail, #tables, #order") && { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const next = step && view.shown[view.shown.indexOf(view.selected) + step];
  if (next) choose(next, "moving");
  else if (event.key === "/" && event.target !== $("search")) $("search").focus();
  else if (!step) return;
  event.preventDefault();
};
onpopstate = showAddress;

showSummary();
showValidation();
showAddress();
