"use strict";
const BINS = 40;
const $ = (selector, within = document) => within.querySelector(selector);
const all = (selector, within = document) => [...within.querySelectorAll(selector)];
const sample = JSON.parse($("#sample").textContent);
const valuesOf = (measure) => (sample.values[measure] ?? "").split(" ").map(Number);
const wordCounts = valuesOf("words");
const moved = new Map(); // panel -> limit
const labels = new Map(); // text -> 1 or 0

// Maps a measure to 0..1. Counts and perplexities span orders of magnitude.
function axisFor(values, limit) {
  const sorted = values.filter(Number.isFinite).sort((a, b) => a - b);
  const ends = [sorted[Math.floor(sorted.length * 0.002)], sorted[Math.floor(sorted.length * 0.998)]];
  const low = Math.min(...ends, limit ?? Infinity);
  const high = Math.max(...ends, limit ?? -Infinity) || 1;
  const [bend, unbend] = high > 50 ? [Math.log1p, Math.expm1] : [Number, Number];
  const width = bend(high) - bend(low) || 1;
  const whole = sorted.every(Number.isInteger) && high > 1;
  return {
    position: (value) => Math.min(1, Math.max(0, (bend(value) - bend(low)) / width)),
    value(position) {
      const exact = unbend(bend(low) + position * width);
      return whole ? Math.round(exact) : Number(exact.toPrecision(3));
    },
  };
}

const panels = all(".panel").map((element) => {
  const values = valuesOf(element.dataset.measure);
  const limit = element.dataset.limit ? Number(element.dataset.limit) : null;
  const [slider, field] = all("input", element);
  return { ...element.dataset, element, values, limit, slider, field, axis: axisFor(values, limit) };
});

function keptRows(limits) {
  const kept = new Array(sample.size).fill(true);
  const replaced = new Set([...limits.keys()].map((panel) => panel.rule));
  // A limit of one's own on the score turns the cascade off.
  const cascades = !panels.some((panel) => panel.rule === "quality/electra" && panel.limit !== null);
  if (cascades && replaced.has("quality/score")) replaced.add("quality/electra");
  for (const [reason, rows] of Object.entries(sample.having)) {
    if (!replaced.has(reason)) for (const row of rows) kept[row] = false;
  }
  for (const [panel, limit] of limits) {
    panel.values.forEach((value, row) => {
      if (limit !== null && (panel.keeps === "at_least" ? value < limit : value > limit)) kept[row] = false;
    });
  }
  return kept;
}

function shape(name, attributes) {
  const element = document.createElementNS($("svg").namespaceURI, name);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  return element;
}

function draw(panel, kept) {
  const bins = Array.from({ length: BINS }, () => ({ all: 0, clean: 0 }));
  panel.values.forEach((value, row) => {
    const bin = bins[Math.min(BINS - 1, Math.floor(panel.axis.position(value) * BINS))];
    if (bin) [bin.all, bin.clean] = [bin.all + 1, bin.clean + kept[row]];
  });
  const tallest = Math.max(...bins.map((bin) => bin.all));
  const shapes = bins.flatMap((bin, at) => {
    const height = 100 * Math.sqrt(bin.all / tallest); // the tails are what a limit cuts
    const bar = (kind, size) => shape("rect", { class: kind, x: at * 10, width: 9, y: 100 - size, height: size });
    return bin.all ? [bar("dirty", height), bar("clean", (height * bin.clean) / bin.all)] : [];
  });
  const limit = moved.has(panel) ? moved.get(panel) : panel.limit;
  const x = 400 * panel.axis.position(limit);
  if (limit !== null) shapes.push(shape("line", { x1: x, x2: x, y1: 0, y2: 100 }));
  $("svg", panel.element).replaceChildren(...shapes);
  panel.element.classList.toggle("moved", moved.has(panel));
  if (!panel.rule) return;
  panel.slider.value = limit === null ? Number(panel.keeps === "at_most") : x / 400;
  if (document.activeElement !== panel.field) panel.field.value = limit ?? "";
}

function showEstimate(kept) {
  const before = keptRows(new Map());
  const scale = sample.contenders / sample.size;
  const change = (weight) => scale * kept.reduce((sum, now, row) => sum + (now - before[row]) * weight(row), 0);
  const number = (value) => Math.round(Math.max(0, value)).toLocaleString("en");
  const documents = number(sample.clean + change(() => 1));
  const words = sample.words + change((row) => wordCounts[row] || 0);
  $("#estimate").textContent =
    `${scale > 1 ? "About " : ""}${documents} documents would be kept, instead of ${number(sample.clean)}` +
    (words > 0 ? `, with ${number(words)} words.` : ".");
  $("#settings").textContent = [...moved].map(([panel, limit]) => `--set ${panel.setting}=${limit ?? false}`).join(" ");
}

function showFooter() {
  const good = [...labels.values()].filter(Boolean).length;
  $("#save").textContent = `Save labels.jsonl: ${good} good, ${labels.size - good} bad`;
  $("#tuning").hidden = !moved.size;
  $("#labelling").hidden = !labels.size;
  $("footer").hidden = !moved.size && !labels.size;
}

function update() {
  const kept = keptRows(moved);
  for (const panel of panels) draw(panel, kept);
  showEstimate(kept);
  showFooter();
}

function move(panel, limit) {
  if (limit < 0 || (limit > 1 && /_(share|score)$/.test(panel.measure))) return;
  if (limit === panel.limit) moved.delete(panel);
  else moved.set(panel, limit);
  update();
}

for (const panel of panels) {
  all(".axis span", panel.element).forEach((end, at) => (end.textContent = panel.axis.value(at).toLocaleString("en")));
  if (!panel.rule) continue;
  // Only some documents have this score, so the sample cannot say what a limit on all of them would do.
  panel.slider.disabled = panel.field.disabled = panel.values.some(Number.isNaN);
  panel.slider.oninput = () => move(panel, panel.axis.value(Number(panel.slider.value)));
  panel.field.oninput = () => move(panel, panel.field.value === "" ? null : Number(panel.field.value));
}

const buttons = all(".verdict button").map((button) => ({
  button,
  label: Number(button.dataset.label),
  text: $(".text", button.closest(".document")).textContent,
}));
for (const { button, label, text } of buttons) {
  button.onclick = () => {
    if (labels.get(text) === label) labels.delete(text);
    else labels.set(text, label);
    for (const each of buttons) each.button.setAttribute("aria-pressed", labels.get(each.text) === each.label);
    showFooter();
  };
}

$("#save").onclick = () => {
  const lines = [...labels].map(([text, label]) => `${JSON.stringify({ text, label })}\n`);
  Object.assign(document.createElement("a"), { href: URL.createObjectURL(new Blob(lines)), download: "labels.jsonl" }).click();
};
$("#reset").onclick = () => {
  moved.clear();
  update();
};
for (const each of all(".document:has(mark)")) {
  each.addEventListener("toggle", () => ($(".text", each).scrollTop = $("mark", each).offsetTop - 60));
}
for (const group of all(".examples, .sides")) {
  group.addEventListener("toggle", () => all(".document", group).forEach((each) => (each.open = true)), { once: true });
}
update();
