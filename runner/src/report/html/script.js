// Shows the results in the page's data. Text from tests only ever becomes text nodes.
"use strict";

const ROW_HEIGHT = 28;
const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const tests = data.rows.map(([name, result, failed, start, seconds, worker, change, details]) => {
  const tone = failed ? "bad" : result === "PASS" || result === "XFAIL" ? "good" : "other";
  const rank = result === "MISCOMPILE" ? 0 : failed ? (change === "Still failing" ? 2 : 1) : change ? 3 : 4;
  return { name, result, failed, start, seconds, worker, change, tone, rank, ...details };
});
tests.sort((a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0));
const view = { filters: new Set(), shown: [], selected: null };
const isOneSuite = new Set(tests.map((test) => test.name.split(" :: ")[0])).size === 1;

/** Control characters become their Unicode pictures. */
const visible = (text) => text.replace(/[\0-\x08\x0b-\x1f]/g, (c) => String.fromCharCode(0x2400 + c.charCodeAt(0)));
const count = new Intl.NumberFormat("en").format;
const duration = (seconds) => (seconds < 1 ? `${(seconds * 1000).toFixed(seconds < 0.01 ? 1 : 0)} ms` : `${seconds.toFixed(2)} s`);

function element(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children.filter(Boolean).map((child) => (typeof child === "string" ? visible(child) : child)));
  return node;
}

// The summary.

function showSummary() {
  const failed = tests.filter((test) => test.failed).length;
  const skipped = tests.filter((test) => test.result === "SKIPPED").length;
  const total = count(tests.filter((test) => test.result !== "GONE").length);
  const known = tests.filter((test) => test.change === "Still failing").length;
  const verdict = failed ? `${count(failed)} of ${total} tests failed${known ? `, ${count(failed - known)} newly` : ""}`
    : skipped ? `${count(skipped)} of ${total} tests were skipped` : `No failure in ${total} tests`;
  $("verdict").textContent = verdict;
  $("verdict").className = failed > known ? "bad" : failed || skipped || tests.some((test) => test.result === "GONE") ? "other" : "good";
  document.title = `${verdict} · rir-lit`;
  const facts = [`${duration(data.elapsed)} on ${lanes.length} worker(s)`, data.validated && `functions: ${data.validated}`];
  $("facts").textContent = [...facts, data.tools, `rir-lit ${data.version}`].filter(Boolean).join("  ·  ");

  const [groups, ranked] = [new Map(), [...tests].sort(ORDERS.result)];
  for (const key of ["result", "change"]) {
    for (const test of ranked.filter((test) => test[key])) {
      if (!groups.has(test[key])) groups.set(test[key], { size: 0, tone: test.tone });
      groups.get(test[key]).size++;
    }
  }
  for (const [label, { size, tone }] of groups) {
    const button = element("button", tone, element("b", "", count(size)), label);
    button.ariaPressed = false;
    button.onclick = () => {
      button.ariaPressed = !view.filters.delete(label) && !!view.filters.add(label);
      refresh();
    };
    $("filters").append(button);
  }
}

// The list. Only the rows in sight exist.

const ORDERS = {
  result: (a, b) => a.rank - b.rank,
  name: () => 0,
  time: (a, b) => (b.seconds ?? 0) - (a.seconds ?? 0),
};

function refresh() {
  const words = $("search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const text = (test) => (test.text ??= `${test.name}\n${test.output ?? ""}`.toLowerCase());
  const passes = (test) => !view.filters.size || view.filters.has(test.result) || view.filters.has(test.change);
  view.shown = tests.filter((test) => passes(test) && words.every((word) => text(test).includes(word)));
  view.shown.sort(ORDERS[$("order").value]);
  $("rows").style.height = `${view.shown.length * ROW_HEIGHT}px`;
  $("shown").textContent = `${count(view.shown.length)} of ${count(tests.length)} shown`;
  $("list").scrollTop = 0;
  drawTimeline();
  select(view.shown.includes(view.selected) ? view.selected : view.shown[0]);
}

function drawRows() {
  const first = Math.floor($("list").scrollTop / ROW_HEIGHT);
  const rows = view.shown.slice(first, first + Math.ceil($("list").clientHeight / ROW_HEIGHT) + 1).map((test, at) => {
    const name = element("bdi", "", isOneSuite ? test.name.replace(/^.*? :: /s, "") : test.name);
    const time = element("span", "note", test.change ?? (test.seconds !== null && duration(test.seconds)));
    const row = element("div", "row", element("span", `badge ${test.tone}`, test.result), element("span", "name", name), time);
    Object.assign(row, { role: "option", ariaSelected: test === view.selected, title: test.name, onclick: () => choose(test) });
    row.style.top = `${(first + at) * ROW_HEIGHT}px`;
    return row;
  });
  $("rows").replaceChildren(...rows);
}

function select(test) {
  view.selected = test;
  const [list, top] = [$("list"), view.shown.indexOf(test) * ROW_HEIGHT];
  if (top >= 0) list.scrollTop = Math.min(top, Math.max(list.scrollTop, top + ROW_HEIGHT - list.clientHeight));
  drawRows();
  $("detail").replaceChildren(...(test ? describe(test) : [element("p", "note", "No test matches.")]));
  $("detail").scrollTop = 0;
  for (const line of document.querySelectorAll(".failing")) line.parentNode.scrollTop = line.offsetTop - 200;
}

/** Selects a test, and makes the address a link to it. */
function choose(test) {
  if (!test) return;
  select(test);
  history.replaceState(null, "", `#${encodeURIComponent(test.name)}`);
}

// One test.

const pane = (title, body) => element("section", "pane", element("h3", "", title), body);
const textPane = (title, text) => pane(title, element("pre", "plain", text.trimEnd()));

/** `classOf` gives the class of a line from its text and its number. */
function codePane(title, excerpt, classOf = () => "") {
  const lines = excerpt.lines.map(([number, text]) => {
    const parts = text.replace(/ {3,}(?=; preds)/, "  ").split(/([%@](?!\.\*)[-\w.$]+|(?<=^\W*)[A-Z][-\w]*:)/).map((part, at) =>
      at % 2 ? element("span", /^[%@]/.test(part) ? "value" : "directive", part) : part);
    const line = element("span", `line ${classOf(text, number)}`, ...parts);
    line.dataset.number = number;
    return line;
  });
  const note = excerpt.is_cut ? "The rest is left out." : !lines.length && "Nothing.";
  return pane(title, element("pre", "", ...lines, note && element("span", "line note", note)));
}

function transformPanes({ line, function: name, before, after }) {
  const missingFrom = (other, tone) => {
    const known = new Set(other.lines.map(([, text]) => text.trim()));
    return (text) => (known.has(text.trim()) ? "" : tone);
  };
  const subject = name === null ? "IR" : `@${name}`;
  return element("div", "pair",
    codePane(`${subject} before opt at line ${line}`, before, missingFrom(after, "bad")),
    codePane(`${subject} after`, after, missingFrom(before, "good")));
}

/** A counterexample starts with both functions, which need not be repeated if `hasIr`. */
function counterexamplePane({ function: name, pass, counterexample = "" }, hasIr) {
  const text = hasIr ? counterexample.replace(/^(Source|Target):\n(( .*)?\n)*/gm, "") : counterexample;
  return textPane(`Counterexample for @${name}${pass ? `, broken by ${pass}` : ""}`, text);
}

function describe(test) {
  const { places = [], evidence, refuted = [], verdicts, output } = test;
  const time = test.seconds !== null && `${duration(test.seconds)} on worker ${test.worker + 1}`;
  const parts = [element("h2", "", element("span", `badge ${test.tone}`, test.result), test.name,
    element("span", "note", [test.change, time].filter(Boolean).join(" · ")))];
  // That a command failed says nothing that a failed check has not.
  const hasCheck = places.some((place) => place.column);
  const telling = places.filter((place) => !hasCheck || !place.message.startsWith("command failed"));
  for (const { file, line, message } of telling.slice(0, 5)) {
    parts.push(element("p", "place", file && element("span", "note", `${file}:${line}`), message));
  }
  if (telling.length > 5) parts.push(element("p", "note", `And ${telling.length - 5} more, in the log.`));
  const counterexamples = refuted.map((it) => counterexamplePane(it, evidence?.transforms?.some((ir) => ir.function === it.function)));
  if (evidence) {
    const { file, line: first } = places[0];
    const classOf = (_, line) =>
      line === first ? "bad failing" : telling.some((it) => it.file === file && it.line === line) ? "bad" : "";
    const source = element("div", "pair", codePane(evidence.checked ? "Checks" : "Test", evidence.source, classOf),
      evidence.checked && codePane("Output", evidence.checked));
    const transforms = (evidence.transforms ?? []).map(transformPanes);
    parts.push(...(counterexamples.length && transforms.length ? transforms : [source, ...transforms]));
  }
  return [...parts, ...counterexamples, verdicts && textPane("Validation", verdicts), output && textPane("Log", output)].filter(Boolean);
}

// The timeline: a lane for each worker.

const timed = tests.filter((test) => test.seconds !== null);
const workers = new Map([...new Set(timed.map((test) => test.worker))].sort((a, b) => a - b).map((it, at) => [it, at]));
const lanes = Array.from(workers, () => []);
timed.forEach((test) => lanes[workers.get(test.worker)].push(test));
const span = timed.reduce((end, test) => Math.max(end, test.start + test.seconds), 1e-6);
const laneHeight = Math.max(1, Math.min(12, Math.floor(120 / lanes.length)));

function drawTimeline() {
  const canvas = $("timeline");
  canvas.style.height = `${lanes.length * laneHeight}px`;
  const width = canvas.clientWidth;
  [canvas.width, canvas.height] = [width * devicePixelRatio, lanes.length * laneHeight * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  const shown = new Set(view.shown);
  // Failures go last and are never thinner than can be seen.
  for (const tone of ["line", "good", "other", "bad"]) {
    pen.fillStyle = getComputedStyle(canvas).getPropertyValue(`--${tone}`);
    pen.globalAlpha = tone === "good" ? 0.55 : 1;
    for (const test of timed.filter((test) => (shown.has(test) ? test.tone : "line") === tone)) {
      const length = (test.seconds / span) * width;
      const drawn = Math.max(length > 3 ? length - 1 : length, tone === "bad" ? 2 : 0.1);
      pen.fillRect((test.start / span) * width, workers.get(test.worker) * laneHeight, drawn, Math.ceil(laneHeight * 0.8));
    }
  }
  $("end").textContent = duration(span);
}

/** The test nearest to the pointer. A failure within two pixels wins. */
function testAt({ offsetX, offsetY }) {
  const pixel = span / $("timeline").clientWidth;
  const distance = (test) =>
    Math.max(0, test.start - offsetX * pixel, offsetX * pixel - test.start - test.seconds) - (test.failed ? 2 * pixel : 0);
  return lanes[Math.floor(offsetY / laneHeight)]?.reduce((best, test) => (distance(test) < distance(best) ? test : best));
}

$("timeline").onmousemove = (event) => {
  const test = testAt(event);
  $("pointed").textContent = test ? visible(`${test.result}  ${test.name}  ${duration(test.seconds)}`) : "";
};
$("timeline").onmouseleave = () => ($("pointed").textContent = "");
$("timeline").onclick = (event) => choose(testAt(event));
$("search").oninput = $("order").onchange = refresh;
$("list").onscroll = drawRows;
onresize = matchMedia("(prefers-color-scheme: dark)").onchange = () => (drawTimeline(), drawRows());
onkeydown = (event) => {
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step && event.target !== $("order")) choose(view.shown[view.shown.indexOf(view.selected) + step]);
  else if (event.key === "/" && event.target !== $("search")) $("search").focus();
  else return;
  event.preventDefault();
};
onhashchange = () => choose(tests.find((test) => `#${encodeURIComponent(test.name)}` === location.hash));

showSummary();
refresh();
if (location.hash) onhashchange();
