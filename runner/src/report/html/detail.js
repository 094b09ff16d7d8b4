// One test: how to run it again, where it failed, and the evidence.

/** The body takes the focus, so that the keys scroll it. */
const pane = (title, body) => element("section", "pane", element("h3", "", title), Object.assign(body, { tabIndex: 0 }));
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
    const code = (text) => text.replace(/; preds.*/, "").trim();
    const known = new Set(other.lines.map(([, text]) => code(text)));
    return (text) => (known.has(code(text)) ? "" : tone);
  };
  const subject = name === null ? "IR" : `@${name}`;
  return [
    codePane(`${subject} before opt at line ${line}`, before, missingFrom(after, "bad")),
    codePane(`${subject} after`, after, missingFrom(before, "good")),
  ];
}

/** A counterexample starts with both functions, which are not repeated if `transform` shows them. */
function refutation({ function: name, pass, counterexample = "" }, transform) {
  const text = transform ? counterexample.replace(/^(Source|Target):\n(( .*)?\n)*/gm, "") : counterexample;
  const title = `Counterexample for ${name ? `@${name}` : "the module"}${pass ? `, broken by ${pass}` : ""}`;
  return element("div", "pair refutation", ...(transform ? transformPanes(transform) : []), textPane(title, text));
}

function commandLine(command) {
  const [code, button] = [element("code", "", command), element("button", "", "Copy")];
  button.ariaLive = "polite";
  button.onclick = async () => {
    try {
      await navigator.clipboard.writeText(command);
      button.textContent = "Copied";
    } catch {
      // A page that is served without TLS has no such clipboard.
      getSelection().selectAllChildren(code);
      button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
    }
  };
  return element("p", "command", code, button);
}

function validationPane({ line, passes, proved, unchanged, others, not_validated, stale_waivers = [] }) {
  const badge = (verdict) => element("span", `badge ${toneOf(verdict)}`, verdict);
  const rows = [
    ...(not_validated ? [["", badge(NOT_VALIDATED), not_validated]] : []),
    ...others.map(([subject, verdict, reason]) => [subject, badge(verdict), reason]),
    ...stale_waivers.map((name) => [`@${name}`, badge("stale waiver"), "it no longer applies"]),
  ];
  const title = `Validation of ${passes || "opt"} at line ${line}: ${count(proved)} proved, ${count(unchanged)} unchanged`;
  return element("section", "pane", element("h3", "", title), table("verdicts", null, rows));
}

function evidencePanes({ places, evidence: { source, checked, mismatch, transforms = [] } }, telling) {
  const { file, line: first } = places[0];
  const classOf = (_, line) =>
    line === first ? "failing" : telling.some((it) => it.file === file && it.line === line) ? "bad" : "";
  const output = checked && codePane("Output", checked, (_, line) => (line === mismatch ? "failing" : ""));
  return [[codePane(checked ? "Checks" : "Test", source, classOf), output], ...transforms.map(transformPanes)]
    .map((panes) => element("div", "pair", ...panes));
}

function describe(test) {
  const { places = [], evidence, refuted = [], runs = [], reproduce, output } = test;
  const time = test.seconds !== null && `${duration(test.seconds)} on worker ${test.worker + 1}`;
  const title = element("h2", "", element("span", `badge ${test.tone}`, test.result), test.name,
    element("span", "note", [test.change, time].filter(Boolean).join(" · ")));
  // That a command failed says nothing that a failed check has not.
  const hasCheck = places.some((place) => place.column);
  const telling = places.filter((place) => !hasCheck || !place.message.startsWith("command failed"));
  const messages = telling.slice(0, 5).map(({ file, line, message }) =>
    element("p", "place", file && element("span", "note", `${file}:${line}`), message));
  if (telling.length > 5) messages.push(element("p", "note", `And ${telling.length - 5} more, in the log.`));
  const refutations = refuted.map(([line, it]) =>
    refutation(it, evidence?.transforms?.find((ir) => ir.line === line && ir.function === it.function)));
  const body = refutations.length ? refutations : evidence ? evidencePanes(test, telling) : [];
  const log = output && textPane("Log", output);
  // Where no check failed and nothing is refuted, the log has the tool's own words, and goes first.
  const rest = hasCheck || refutations.length ? [...body, ...runs.map(validationPane), log] : [log, ...body, ...runs.map(validationPane)];
  return [title, reproduce && commandLine(reproduce), ...messages, ...rest].filter(Boolean);
}

