// The cell, drawn as in the lessons, with a number on every wire.

import { fill, patch, svg } from "./dom.js";
import { clamp, number, signed } from "./formats.js";
import { PALETTE } from "./palette.js";

const EDGE = 9, TOP = 35, MIDDLE = 72, BOX = 138, BUS = 178, BOX_HALF = 19;
const STAGE_MS = 170;

// A plan lists wires as [name, stage of the flow, ...points], and what sits on them. A wire has
// the value of its name, or of the part of it before a space. `has` says which gates there are.
function lstmPlan(W, has) {
  const [f, i, g, o, out] = [0.18, 0.37, 0.56, 0.75, 0.9].map((fraction) => fraction * W);
  const x = i, top = BOX - BOX_HALF, columns = { f, i, g, o }, parts = [..."figo"].filter(has);
  const only = (is, ...things) => (is ? things : []);
  return {
    wires: [
      ...only(has("hBefore"), ["hBefore", 0, [EDGE, BUS], [x, BUS]]),
      ["x", 0, [x, BUS + 16], [x, BUS]],
      ...parts.map((part) => [`x ${part}`, 1, [x, BUS], [columns[part], BUS], [columns[part], BOX + BOX_HALF]]),
      ["before", 2, [EDGE, TOP], [f, TOP]],
      ["kept", 3, [f, TOP], [g, TOP]],
      ...only(has("f"), ["f", 2, [f, top], [f, TOP]]),
      ...only(has("i"), ["i", 2, [i, top], [i, MIDDLE], [g, MIDDLE]]),
      ["g", 2, [g, top], [g, MIDDLE]],
      ["written", 3, [g, MIDDLE], [g, TOP]],
      ["c", 4, [g, TOP], [out, TOP]],
      ["after", 5, [out, TOP], [W - EDGE, TOP]],
      ...only(has("h"), ["tapped", 5, [out, TOP], [out, 60]], ["squashed", 6, [out, 60], [out, 102]], ["h", 7, [out, 102], [out, BUS], [W - EDGE, BUS]]),
      ...only(has("o"), ["o", 6, [o, top], [o, 102], [out, 102]]),
    ],
    boxes: parts.map((part) => [part, columns[part], BOX]),
    sluices: [["f", f - 19, TOP, 0], ["i", g, 97, 90], ["o", out, 82, 90]].filter(([gate]) => has(gate)),
    signs: [["+", g, TOP], ...only(has("f"), ["×", f, TOP]), ...only(has("i"), ["×", g, MIDDLE]), ...only(has("o"), ["×", out, 102]), ...only(has("h"), ["tanh", out, 60])],
    labels: [["before", "c before", 2, 13, "start"], ["after", "c now", W - 2, 13, "end"], ["x", "input x", x, BUS + 31, "middle"],
      ...only(has("hBefore"), ["hBefore", "h before", 2, BUS + 18, "start"]), ...only(has("h"), ["h", "h now", W - 2, BUS + 22, "end"])],
  };
}

function gruPlan(W) {
  const [down, z, r, n] = [0.06, 0.27, 0.51, 0.79].map((fraction) => fraction * W);
  const x = (z + r) / 2, top = BOX - BOX_HALF;
  return {
    wires: [
      ["hBefore", 0, [down, TOP], [down, BUS], [x, BUS]],
      ["x", 0, [x, BUS + 16], [x, BUS]],
      ...Object.entries({ z, r, n }).map(([part, column]) => [`x ${part}`, 1, [x, BUS], [column, BUS], [column, BOX + BOX_HALF]]),
      ["before", 2, [EDGE, TOP], [z, TOP]],
      ["z", 2, [z, top], [z, TOP]],
      ["r", 2, [r, BOX], [n, BOX]],
      ["z branch", 2, [z, MIDDLE], [r, MIDDLE]],
      ["admitted", 3, [r, MIDDLE], [n, MIDDLE]],
      ["n", 3, [n, top], [n, MIDDLE]],
      ["kept", 4, [z, TOP], [n, TOP]],
      ["written", 4, [n, MIDDLE], [n, TOP]],
      ["h", 5, [n, TOP], [W - EDGE, TOP]],
    ],
    boxes: [["z", z, BOX], ["r", r, BOX], ["n", n, BOX]],
    sluices: [["z", z - 19, TOP, 0], ["admitted", n, 97, 90]],
    signs: [["×", z, TOP], ["1 − z", r, MIDDLE], ["×", n, MIDDLE], ["+", n, TOP]],
    labels: [["before", "h before", 2, 13, "start"], ["h", "h now", W - 2, 13, "end"], ["x", "input x", x, BUS + 31, "middle"]],
  };
}

function plainPlan(W, { memory, squash }) {
  const middle = W / 2;
  return {
    height: 112,
    wires: [["x", 0, [middle, 92], [middle, TOP]], ["before", 0, [EDGE, TOP], [middle, TOP]], [memory, 1, [middle, TOP], [W - EDGE, TOP]]],
    boxes: [],
    sluices: [],
    signs: [[squash ? `${squash}(W x + U h + b)` : "one step", middle, TOP]],
    labels: [["before", `${memory} before`, 2, 13, "start"], [memory, `${memory} now`, W - 2, 13, "end"], ["x", "input x", middle, 106, "middle"]],
  };
}

// How a wire looks as values pass forward. Widths grow ever more slowly, so that any value fits.
function forwardLook(name, value) {
  const look = PALETTE.looks[name === "admitted" ? "z" : name];
  if (typeof value !== "number") return { colour: "#808080", width: 1.5, text: value };
  if (look?.is_gate) return { colour: look.colour, width: 1 + 4 * clamp(value, 0, 1), text: number(value) };
  const width = 1 + 12 * (1 - 1 / (1 + Math.abs(value)) || 0);
  return { colour: Math.abs(value) >= 0.005 ? (value < 0 ? PALETTE.negative : PALETTE.positive) : "#808080", width, text: signed(value) };
}

// `kind` is as in serialising.py. `onPoint` hears the name of the wire under the pointer, or null.
export function cellDiagram(kind, has, W, { onPoint, isBackward = false } = {}) {
  const plan = kind.update === "c" ? lstmPlan(W, has) : kind.update === "h" ? gruPlan(W) : plainPlan(W, kind);
  const half = Math.min(46, 0.087 * W), nameOf = (wire) => wire.split(" ")[0];
  const wires = plan.wires.map(([wire, stage, ...points]) => {
    const [[x, y], line] = [points.at(isBackward ? 0 : -1), (attributes) => svg("polyline", { points: points.join(" "), ...attributes })];
    const head = x === (isBackward ? EDGE : W - EDGE) ? [svg("path", { d: "M-3,-8l11,8l-11,8Z", transform: `translate(${x} ${y}) scale(${isBackward ? -1 : 1} 1)` })] : [];
    const pulse = line({ class: "pulse", pathLength: 1 });
    return { name: nameOf(wire), stage, pulse, el: svg("g", { class: "wire", "data-wire": nameOf(wire) }, line({ class: "reach" }), line(), ...head, pulse) };
  });
  const boxes = plan.boxes.map(([name, x, y]) => {
    const { title, colour, is_gate } = PALETTE.looks[name], frame = { x: -half, y: -BOX_HALF, width: 2 * half, height: 2 * BOX_HALF, rx: 4 };
    const [level, value] = [svg("rect", { ...frame, class: "level", fill: colour }), svg("text", { y: 13, class: "value" })];
    const el = svg("g", { class: "box", "data-wire": name, transform: `translate(${x} ${y})` }, svg("rect", { ...frame, stroke: colour }),
      ...(is_gate ? [level] : []), svg("text", { y: -4, class: half < 40 ? "small" : null }, half < 40 ? title : `${title} ${name}`), value);
    return { name, level, value, el };
  });
  const sluices = plan.sluices.map(([name, x, y, turn]) => {
    const leaves = [-11, 0].map((top) => svg("rect", { x: -2.5, y: top, width: 5, height: 11, fill: forwardLook(name, 1).colour }));
    return { name, leaves, el: svg("g", { class: "sluice", "data-wire": name, transform: `translate(${x} ${y}) rotate(${turn})` }, ...leaves) };
  });
  const signs = plan.signs.map(([sign, x, y]) => {
    const width = sign.length > 1 ? 12 + 6.4 * sign.length : 20;
    return svg("g", { class: "sign" }, svg("rect", { x: x - width / 2, y: y - 10, width, height: 20, rx: 10 }), svg("text", { x, y: y + 4 }, sign));
  });
  const labels = plan.labels.map(([name, title, x, y, anchor]) => {
    const value = svg("tspan", { class: "value" });
    return { name, value, el: svg("text", { x, y, "data-wire": name, style: `text-anchor: ${anchor}` }, `${isBackward ? "at " : ""}${title} `, value) };
  });
  const size = { viewBox: `0 0 ${W} ${plan.height ?? BUS + 35}`, width: W };
  const label = `The cell's diagram.${onPoint ? " The arrow keys go from wire to wire, and its equation follows." : ""}`;
  const el = svg("svg", { ...size, class: "cell", role: "img", "aria-label": label }, ...[...wires, ...boxes, ...sluices].map((each) => each.el), ...signs, ...labels.map((each) => each.el));
  if (onPoint) letWiresBePointedAt(el, [...new Set(wires.map(({ name }) => name))], onPoint);

  // The gates stand as in `values`. The wires show those too, unless `lookOf` says otherwise.
  function show(values, lookOf = (name) => forwardLook(name, values[name])) {
    for (const { name, el: wire } of wires) {
      const { colour, width } = lookOf(name);
      Object.assign(wire.style, { color: colour, strokeWidth: width.toFixed(2) });
    }
    for (const { name, level, value } of boxes) {
      level.style.transform = `scaleY(${clamp(values[name], 0, 1)})`;
      patch(value, forwardLook(name, values[name]).text);
    }
    for (const { name, leaves } of sluices) leaves.forEach((leaf, side) => (leaf.style.transform = `translateY(${(side ? 8 : -8) * clamp(values[name], 0, 1)}px)`));
    for (const { name, value } of labels) patch(value, lookOf(name).text ?? "");
  }

  // A spark runs along the wires, in the order in which the step uses them.
  let flowingUntil = 0;
  function flow() {
    if (matchMedia("(prefers-reduced-motion: reduce)").matches || performance.now() < flowingUntil) return;
    const last = Math.max(...wires.map(({ stage }) => stage)), frames = [{ strokeDashoffset: 0.3, opacity: 0.85 }, { strokeDashoffset: -1, opacity: 0.85 }];
    flowingUntil = performance.now() + (last + 1) * STAGE_MS;
    for (const { stage, pulse } of wires) {
      pulse.animate(frames, { duration: 1.3 * STAGE_MS, delay: STAGE_MS * (isBackward ? last - stage : stage), direction: isBackward ? "reverse" : "normal" });
    }
  }

  return { el, show, flow };
}

function letWiresBePointedAt(el, names, onPoint) {
  let pointed = null;
  const point = (name) => {
    if (name === pointed) return;
    pointed = name;
    for (const part of el.querySelectorAll("[data-wire]")) part.classList.toggle("pointed", part.dataset.wire === name);
    onPoint(name);
  };
  fill(el, {
    tabindex: 0,
    onpointerover: ({ target }) => point(target.closest("[data-wire]")?.dataset.wire ?? null),
    onpointerleave: ({ pointerType }) => pointerType === "mouse" && point(null),
    onblur: () => point(null),
    onkeydown(event) {
      const along = { ArrowLeft: -1, ArrowUp: -1, ArrowRight: 1, ArrowDown: 1 }[event.key];
      if (!along) return;
      event.preventDefault();
      point(names.at((names.indexOf(pointed) + along) % names.length));
    },
  }, []);
}

// Add what lies on the wires between a step's named signals. A missing gate is an open one.
export function withWires({ update }, s) {
  if (update === "h") return { ...s, hBefore: s.before, admitted: 1 - s.z, kept: s.z * s.before, written: (1 - s.z) * s.n };
  if (update !== "c") return s;
  return { ...s, kept: (s.f ?? 1) * s.before, written: (s.i ?? 1) * s.g, after: s.c, tapped: s.c, squashed: Math.tanh(s.c) };
}
