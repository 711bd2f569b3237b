// @ts-check
// The choices beside the state-space picture. They are kept in the trait `space`.

import { button, html, select } from "../../dom.js";
import { alone } from "../../formats.js";
import { titled } from "../reading.js";

/** @import { App, Space } from "../types.js" */

const MAX_TOKENS = 120;

/** @type {(box: HTMLSelectElement, options: string[][], value: string) => void} */
function offer(box, options, value) {
  if (options.join() !== [...box.options].map((each) => [each.value, each.text]).join()) {
    box.replaceChildren(...options.map(([key, text]) => html("option", { value: key }, text)));
  }
  box.value = value;
}

/**
 * @param {App} app
 * @param {() => void} refit
 */
export function spaceControls(app, refit) {
  /** @type {() => Space} */
  const space = () => app.model.get("space");
  /** @param {Partial<Space>} changes */
  const choose = (changes) => app.choose({ space: { ...space(), ...changes } });
  const { direction } = space().axes ?? {}, { reading } = app;

  const states = reading.states.map((name) => [name, titled(reading.look(name))]);
  const state = select("State to draw", Object.fromEntries(states), () => {
    const { axes } = space(); // a direction belongs to the signal that it was given for
    choose({ state: state.value, axes: axes?.direction ? null : axes });
  });
  const directionsState = space().state;
  const units = ["across", "up"].map((way, k) =>
    html("input", {
      type: "number",
      min: 0,
      max: reading.units - 1,
      required: "",
      value: space().axes?.units?.[k] ?? k,
      "aria-label": `Unit drawn ${way}`,
      onchange: chooseAxes,
    })
  );
  const kinds = {
    usual: reading.units > 2 ? "principal components" : "its units",
    ...(reading.units > 2 && { units: "two units" }),
    ...(direction && { direction: "the given direction" }),
  };
  const axes = select("Axes", kinds, chooseAxes);
  function chooseAxes() {
    if (axes.value === "direction") return choose({ axes: { direction }, state: directionsState });
    if (axes.value === "usual") return choose({ axes: null });
    units[1].setCustomValidity(
      units[0].value === units[1].value ? "Choose two different units." : "",
    );
    if (units.every((box) => box.reportValidity())) {
      choose({ axes: { units: units.map((box) => +box.value) } });
    }
  }
  const flow = select("Show the flow for", {}, () => choose({ flow: flow.value || null }));
  const colour = select("Colour of the points", {}, () => choose({ property: colour.value }));
  const legend = html("span", { class: "legend" });
  const fit = button("Refit axes", refit, {
    title: `Fit the axes to the present ${reading.whole}`,
  });

  function update() {
    const { reading } = app, chosen = space();
    state.value = chosen.state;
    axes.value = Object.keys(chosen.axes ?? {})[0] ?? "usual";
    if (!axes.value) axes.value = "usual"; // two units, chosen from two
    for (const box of units) box.hidden = axes.value !== "units";
    const properties = app.canAsk("property_values") ? reading.properties : [];
    const colours = properties.map((name) => [name, name]);
    offer(colour, [["", `as the ${reading.whole}`], ...colours], chosen.property);
    const known = [chosen.flow ?? [], reading.smallModel?.tokens ?? [], reading.tokens].flat();
    const tokens = [...new Set(known)].slice(0, MAX_TOKENS).sort();
    const inputs = reading.inputs
      ? [["input", "this step's input"]]
      : tokens.map((t) => [t, alone(t)]);
    offer(flow, [["", "none"], ...inputs], chosen.flow ?? "");
  }

  /** @type {(...children: (Node | string)[]) => HTMLElement} */
  const row = (...children) => html("div", { class: "row" }, ...children);
  const hasChoice = Object.keys(kinds).length > 1;
  const rows = [
    row("Draw the ", states.length > 1 ? state : states[0][1]),
    ...(hasChoice ? [row("on", axes, ...units, fit)] : []),
    row("Colour", colour, legend),
    ...(reading.smallModel ? [row("Show the flow for", flow)] : []),
  ];
  return { rows, legend, update };
}
