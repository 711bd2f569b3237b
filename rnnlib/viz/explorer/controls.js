// The text box, the choice of unit and signal, and the buttons that move through the text.

import { button, html, patch, select } from "../dom.js";
import { alone, clamp, precise } from "../formats.js";
import { legend, titled } from "./reading.js";

// The coloured text is the text. This box shows it a second time only while it is being typed in.
export function textBox(app) {
  const { model } = app, editor = html("textarea", { rows: 3, spellcheck: "false", "aria-label": "Text to read" });
  // While the kernel is busy with one text, the widget framework holds back all but the latest.
  editor.addEventListener("input", () => {
    const { value, selectionEnd } = editor, isAtEnd = selectionEnd === value.length || app.reading.byWord;
    app.choose({ text: value, position: isAtEnd ? -1 : Math.max(0, [...value.slice(0, selectionEnd)].length - 1) });
  });
  // A click on the hidden text would land anywhere in it.
  editor.addEventListener("mousedown", (event) => {
    if (document.activeElement === editor) return;
    event.preventDefault();
    editor.setSelectionRange(editor.value.length, editor.value.length);
    editor.focus({ preventScroll: true });
    editor.scrollTop = editor.scrollHeight;
  });
  const update = (changed) => changed("text") && document.activeElement !== editor && (editor.value = model.get("text"));
  return { el: html("label", { class: "text-box" }, editor, html("span", { "aria-hidden": true }, "Text box: click here to type or paste")), update };
}

export function choosers(app) {
  const { model, reading } = app, { landmarks } = reading;
  const signal = select("Colour by", Object.fromEntries(reading.looks.map((look) => [look.name, titled(look)])), () => {
    const chosen = signal.value;
    if (model.get("more")) app.show("explain", false); // it would paint over the choice
    app.choose({ signal: chosen });
  });
  const overlaid = html("option", { value: "", disabled: "", hidden: "" });
  signal.append(overlaid);
  const [unit, layer] = [["Unit", reading.units], ["Layer", reading.layers.length]].map(([label, count]) => {
    const oninput = () => box.value && app.choose({ [label.toLowerCase()]: clamp(Math.round(box.value), 0, count - 1) });
    const box = html("input", { type: "number", min: 0, max: count - 1, "aria-label": label, oninput });
    return { box, el: html("label", { hidden: count > 1 ? null : "" }, `${label.toLowerCase()} `, box) };
  });
  const named = select("Named unit", landmarks.map(({ name }) => name), () => {
    const { layer: depth, unit: index } = landmarks[named.value];
    app.choose({ layer: depth, unit: index, signal: reading.memory });
  });
  named.append(html("option", { value: -1, disabled: "", hidden: "" }, "an unnamed unit"));
  const key = html("span", { class: "legend" });

  function update(changed) {
    if (!changed("reading", "signal", "unit", "overlay")) return;
    overlaid.textContent = app.overlay?.says ?? "";
    signal.value = app.overlay ? "" : app.look.name;
    [unit.box.value, layer.box.value] = [app.unit, app.layer];
    named.value = app.reading.landmarks.findIndex((each) => each.unit === app.unit && each.layer === app.layer);
    key.replaceChildren(legend(app.overlay?.scale ?? app.reading.scale(app.look, app.layer, app.unit)));
  }

  const which = reading.units > 1 ? [html("div", { class: "row" }, "Watch", ...(landmarks.length ? [named] : []), unit.el, layer.el)] : [];
  return { el: html("div", { class: "stack choosers" }, ...which, html("div", { class: "row" }, "Colour by", signal, key)), update };
}

export function transport(app) {
  const play = button("Play", () => app.togglePlay(), { class: "play main" });
  const scrubber = html("input", { type: "range", min: 0, "aria-label": "Position", oninput: () => app.seek(+scrubber.value) });
  const where = html("output", { class: "where" });

  function update(changed) {
    const { position, reading: { length, tokens, inputs } } = app;
    if (changed("reading")) scrubber.max = length - 1;
    if (changed("playing")) play.textContent = app.playing ? "Pause" : "Play";
    scrubber.value = position;
    patch(where, length ? `position ${position}: ${inputs ? precise(inputs[0][position]) : alone(tokens[position])}` : "");
    scrubber.setAttribute("aria-valuetext", where.value);
  }

  const steps = [["Back", -1], ["Step", 1]].map(([label, by]) => button(label, () => app.seek(app.position + by)));
  return { el: html("div", { class: "row transport" }, play, ...steps, scrubber, where), update };
}

export function notices(app) {
  const [title, notice] = [html("b"), html("div", { class: "notice", role: "status" })];

  function update(changed) {
    if (!changed("reading", "problem", "title")) return;
    const { model, reading: { tokens, unknown, standIn, lookAlikes, notice: own } } = app;
    const unseen = `${unknown.length} not in the vocabulary (underlined), and read as ${standIn}.`;
    const swapped = lookAlikes.map(([mark]) => mark).filter((mark) => tokens.includes(mark)).join(" or ");
    const lost = "An edit has been taken back, because the text before it has changed.";
    notice.textContent = model.get("problem") || [swapped && `The model has never seen ${swapped}, and reads the plain keyboard mark in its place.`, unknown.length && unseen, app.lostAnEdit && lost, own].filter(Boolean).join(" ");
    title.textContent = model.get("title");
  }

  return { title, el: notice, update };
}
