// What a classifier or a regressor says, had the input stopped at each step.

import { chanceBar, html, note, patch, svg } from "../../dom.js";
import { precise, range } from "../../formats.js";
import { LINE_STYLES, stroke } from "../timeline.js";

// A model that answers only at the end is rerun on beginnings, and a long input on only some.
function answeredAt(values, t) {
  return values[0].findLastIndex((value, step) => step <= t && !Number.isNaN(value));
}

export function outputRows({ names, areChances, target }, values, t, count, compared) {
  const order = range(0, names.length), step = answeredAt(values, t);
  if (step < 0) return [note("The model gives no answer to so short an input.")];
  const late = step < t ? [note(`At step ${step}, the nearest that was tried.`)] : [];
  if (areChances) {
    order.sort((a, b) => values[b][step] - values[a][step]);
    return [...order.slice(0, count).map((k) => chanceBar(names[k], values[k][step], compared?.[k][step])), ...late];
  }
  const row = (k) => html("div", {}, `${names[k]}: `, html("output", {}, precise(values[k][step])),
    ...(target ? [", target ", html("output", {}, precise(target[k][step]))] : []));
  const rest = names.length > count ? [note(`Only the first ${count} are shown.`)] : [];
  return [...order.slice(0, count).map(row), ...rest, ...late];
}

export function outputLines({ outputs: { names, areChances, values, unedited, target }, edits }) {
  const standing = (k) => values[k].reduce((most, value) => Math.max(most, value || 0), 0) + values[k].at(-1);
  const order = range(0, names.length).sort((a, b) => areChances && standing(b) - standing(a));
  const lines = order.slice(0, target ? 1 : LINE_STYLES.length).map((k, place) => ({ name: names[k], values: values[k], ...LINE_STYLES[place] }));
  if (edits.length) lines.push({ name: `${lines[0].name} without edits`, values: unedited[order[0]], colour: "#808080", dash: "1 3" });
  if (target) lines.push({ name: "target", values: target[0], colour: "var(--ink)", dash: "5 3" });
  return lines;
}

// Its lines are among the curves, under the text.
export function outputsView(app) {
  const [heading, key, rows] = [note(), html("div", { class: "row" }), html("div", { class: "bars" })];

  function update(changed) {
    const { reading, position } = app, { outputs } = reading;
    if (changed("reading")) {
      key.replaceChildren(...outputLines(reading).map((line) => html("span", {}, svg("svg", { width: 30, height: 9 }, stroke("M0,4H26", line)), line.name)));
    }
    patch(heading, "After ", html("code", { class: "quoted" }, reading.upTo(position)), " the model says");
    patch(rows, ...outputRows(outputs, outputs.values, position, 4, reading.edits.length ? outputs.unedited : null));
  }

  return { el: html("div", { class: "stack" }, heading, rows, note("The lines above:"), key), update };
}
