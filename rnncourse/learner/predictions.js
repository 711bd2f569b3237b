// Options, or a box for a number. The kernel keeps the guess (see predictions.py).

import { card, html, send } from "../../rnnlib/viz/dom.js";

// Return the number that was typed, or a sentence that asks again if it could mean two things.
function readNumber(typed, unit) {
  let text = typed.trim().replace("−", "-");
  if (unit && text.endsWith(unit)) text = text.slice(0, -unit.length).trim();
  if (/^[-+]?[1-9]\d{0,2},\d{3}$/.test(text)) {
    return `Do you mean ${text.replace(",", "")} or ${Number(text.replace(",", "."))}? Type it with no comma.`;
  }
  const [, digits, percent] = text.replace(",", ".").match(/^([-+]?(?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)\s*(%?)$/i) ?? [];
  const number = Number(digits);
  if (!Number.isFinite(number)) return "Give one number, such as 2.5.";
  return percent ? `Do you mean ${Number((number / 100).toPrecision(12))} or ${number}? Type it with no % sign.` : number;
}

function render({ model, el }) {
  const options = model.get("options"), unit = model.get("unit"), name = `guess-${Math.random()}`;
  const inputs = options.map((value) =>
    html("input", { type: "radio", name, value, onchange: () => send(model, "value", value) }));
  // Text, because a number box drops a decimal comma. Only a finished number is sent.
  function onchange() {
    const read = readNumber(box.value, unit);
    if (typeof read === "string") return void (status.textContent = read);
    send(model, "value", read);
    show(); // the same number again brings no change event
  }
  const box = html("input", { type: "text", onchange, oninput: () => (status.textContent = "Press Enter to commit to it.") });
  const choices = options.length
    ? inputs.map((input) => html("label", {}, input, input.value))
    : [html("label", {}, "Your number", box, unit)];
  const fields = html("fieldset", {}, ...choices);
  const status = html("div", { class: "heading", role: "status" });

  function sentence() {
    const value = model.get("value");
    if (model.get("closed")) return "Your guess is fixed, since you have seen the result.";
    if (value === null) return "Commit to a guess before you run the next cell.";
    if (value !== model.get("kept")) return "Waiting for the kernel…";
    return model.get("problem") || `Your guess is saved${options.length ? "" : ` as ${value}${unit}`}. Now run the experiment.`;
  }

  function show() {
    const value = model.get("value");
    for (const input of inputs) input.checked = input.value === value;
    if (!options.length && document.activeElement !== box) box.value = value ?? "";
    fields.disabled = model.get("closed");
    status.textContent = sentence();
  }

  el.append(card(model, "rnnlib-guess", "Your guess", fields, status));
  for (const trait of ["value", "kept", "closed", "problem"]) model.on(`change:${trait}`, show);
  show();
}

export default { render };
