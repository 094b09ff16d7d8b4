// The results, what is shown of them, and the address that records it. Text from tests only ever becomes text nodes.
"use strict";

const $ = (id) => document.getElementById(id);
const data = JSON.parse($("data").textContent);
const NOT_VALIDATED = "not validated";

/** Every verdict in a test, as a pass, a verdict, a kind of reason and a number of functions or runs. */
function verdictsOf({ runs = [], refuted = [] }) {
  return runs.flatMap(({ line, passes, proved, others, not_validated }) => {
    const whole = passes || "no pass";
    const ofFunction = ([subject, verdict, reason]) => {
      const culprit = refuted.find(([at, it]) => at === line && `@${it.function}` === subject)?.[1].pass;
      const [, step, rest] = reason.match(/^(?:in ([^ ]+): )?(.*)/s);
      return { pass: culprit ?? step ?? whole, verdict, reason: kindOf(rest), size: 1 };
    };
    const skipped = not_validated && { pass: whole, verdict: NOT_VALIDATED, reason: kindOf(not_validated), size: 1 };
    return [proved && { pass: whole, verdict: "proved", size: proved }, ...others.map(ofFunction), skipped].filter(Boolean);
  });
}

/** A reason without its details, so that like ones are counted together. */
const kindOf = (reason) => reason.split(/[;\n]/)[0].replace(/(%|@(?!llvm\.))("[^"]*"|[-\w.$]+)/g, "$1…").replace(/\b\d+\b/g, "N");
const isUnproved = (verdict) => verdict !== "proved" && verdict !== "refuted";

const tests = data.rows.map(([name, result, failed, start, seconds, worker, change, details]) => {
  const tone = failed ? "bad" : result === "PASS" || result === "XFAIL" ? "good" : "other";
  const rank = result === "MISCOMPILE" ? 0 : failed ? (change === "Still failing" ? 2 : 1) : change ? 3 : 4;
  const verdicts = verdictsOf(details);
  const facets = {
    result: [result, change],
    verdict: verdicts.flatMap(({ verdict }) => (isUnproved(verdict) ? [verdict, "unproved"] : [verdict])),
    pass: verdicts.map(({ pass }) => pass),
    reason: verdicts.map(({ reason }) => reason),
  };
  return { name, result, failed, start, seconds, worker, change, tone, rank, verdicts, facets, ...details };
});
tests.sort((a, b) => (a.name < b.name ? -1 : a.name > b.name ? 1 : 0));

const ORDERS = {
  result: (a, b) => a.rank - b.rank,
  name: () => 0,
  time: (a, b) => (b.seconds ?? 0) - (a.seconds ?? 0),
};

/** A test is shown if, for each facet that has filters, it has one of them. `missing` is a linked name that no test has. */
const view = {
  filters: { result: new Set(), verdict: new Set(), pass: new Set(), reason: new Set() },
  shown: [],
  selected: undefined,
  missing: undefined,
};

/** `#NAME?search=...&result=...` */
function addressOfView() {
  const query = new URLSearchParams(Object.entries(view.filters).flatMap(([facet, set]) => [...set].map((it) => [facet, it])));
  if ($("search").value) query.set("search", $("search").value);
  if ($("order").value !== "result") query.set("order", $("order").value);
  return `#${encodeURIComponent(view.selected?.name ?? "")}${query.size ? "?" : ""}${query}`;
}

function readAddress() {
  const [, encoded, rest] = location.hash.match(/^#?([^?]*)\??(.*)/s);
  const query = new URLSearchParams(rest);
  for (const facet in view.filters) view.filters[facet] = new Set(query.getAll(facet));
  $("search").value = query.get("search") ?? "";
  $("order").value = Object.hasOwn(ORDERS, query.get("order")) ? query.get("order") : "result";
  let name = encoded;
  try {
    name = decodeURIComponent(encoded);
  } catch {
    // A link that was cut short names no test, which the page then says.
  }
  view.selected = tests.find((test) => test.name === name);
  view.missing = name && !view.selected ? name : undefined;
}

let lastGesture;

/** Makes the address a link to what is shown. Typing, or moving by keys, adds only one step for Back to undo. */
function writeAddress(gesture) {
  const address = addressOfView();
  if (address === location.hash) return;
  history[gesture && gesture === lastGesture ? "replaceState" : "pushState"](null, "", address);
  lastGesture = gesture;
}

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

