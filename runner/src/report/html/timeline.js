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
$("timeline").onclick = (event) => choose(testAt(event) ?? view.selected);

