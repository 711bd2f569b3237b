// One step of one unit, with each gate on a slider.

import { cellDiagram, withWires } from "../../../rnnlib/viz/cell.js";
import { card, html, note, patch, watchWidth } from "../../../rnnlib/viz/dom.js";
import { clamp, number, percent, signed } from "../../../rnnlib/viz/formats.js";
import { PALETTE } from "../../../rnnlib/viz/palette.js";
import { sentenceOn } from "../../../rnnlib/viz/sentence.js";

const KIND = { update: "c", memory: "c" }, BEFORE = 0.8, CANDIDATE = -0.9, LATER = 20;
const near = (a, b) => Math.abs(a - b) < 0.06;
const TASKS = [
  [`Keep the memory: make “c now” the same as “c before”, ${signed(BEFORE)}.`, ({ c }) => near(c, BEFORE)],
  [`Replace it: make “c now” the candidate, ${signed(CANDIDATE)}.`, ({ c }) => near(c, CANDIDATE)],
  ["Keep a secret: keep the memory, but make “h now” 0.", ({ c, h }) => near(c, BEFORE) && near(h, 0)],
];

function render({ model, el }) {
  const [sentence, frame, later] = [html("p", { class: "sentence" }), html("div"), note()];
  const sliders = [..."fio"].map((name) => {
    const { title, colour } = PALETTE.looks[name], shown = html("output");
    const input = html("input", { type: "range", min: 0, max: 1, step: 0.01, value: 0.5, oninput: update, "aria-label": title, style: `accent-color: ${colour}` });
    return { name, input, shown, row: html("label", { class: "row" }, html("span", { style: "width: 6.5em" }, title), note("shut"), input, note("open"), shown) };
  });
  const tasks = TASKS.map(([words, isMet]) => {
    const tick = html("b", { style: "display: inline-block; width: 1.4em; color: #009e73" }, "☐");
    return { tick, isMet, row: html("div", {}, tick, words) };
  });
  const root = card(model, "rnnlib-gates", "The gates on sliders",
    html("div", { role: "status", style: "line-height: 1.6" }, ...tasks.map(({ row }) => row)), ...sliders.map(({ row }) => row), frame, sentence, later);
  let diagram;

  function update() {
    const { f, i, o } = Object.fromEntries(sliders.map(({ name, input }) => [name, +input.value])), c = f * BEFORE + i * CANDIDATE;
    const step = withWires(KIND, { f, i, o, g: CANDIDATE, before: BEFORE, c, h: o * Math.tanh(c), x: "" });
    for (const { input, shown } of sliders) shown.value = number(+input.value);
    for (const { tick, isMet } of tasks) if (isMet(step)) tick.textContent = "✔";
    diagram.show(step);
    patch(sentence, ...sentenceOn(KIND, step));
    later.textContent = `With the forget gate held there for ${LATER} steps, ${percent(f ** LATER)} of the memory would be left.`;
  }

  function fit(width) {
    diagram = cellDiagram(KIND, (name) => name !== "hBefore", clamp(width, 330, 620));
    frame.replaceChildren(diagram.el);
    update();
  }

  el.append(root);
  fit(620);
  watchWidth(root, fit);
}

export default { render };
