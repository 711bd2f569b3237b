// One sentence on what a step did, from the numbers on its wires.

import { html } from "./dom.js";
import { number, percent, signed } from "./formats.js";
import { PALETTE } from "./palette.js";

export const SHUT = 0.1, OPEN = 0.9; // as in rnnlib.probe.saturation

function gateIs(name, value) {
  const state = value < 0 || value > 1 ? `at ${number(value)}` : value < SHUT ? "shut" : value > OPEN ? "open" : "partly open";
  return { state, words: [html("b", { style: `border-bottom: 2px solid ${PALETTE.looks[name].colour}` }, PALETTE.looks[name].title), ` is ${state}`] };
}

function keeping(gate, value, what) {
  const { state, words } = gateIs(gate, value);
  return ["the ", ...words, `, and ${state === "shut" ? "wipes all but" : "keeps"} ${percent(value)} of ${what}`];
}

function lstmClauses({ f, i, o, before, written }) {
  const held = `the cell's ${signed(before)}`, [input, output] = [gateIs("i", i), gateIs("o", o)];
  const writes = input.state === "shut" ? "lets in only" : "writes";
  return [
    f === undefined ? [`the cell keeps all of its ${signed(before)}`] : keeping("f", f, held),
    i === undefined ? [`the candidate adds ${signed(written)}`] : ["the ", ...input.words, `, and ${writes} ${signed(written)}`],
    ...(o === undefined ? [] : [["the ", ...output.words, `, and ${output.state === "shut" ? "hides all but" : "shows"} ${percent(o)} of the result`]]),
  ];
}

// `isEdited` says that an edit has overruled the memory.
export function sentenceOn(kind, step, isEdited = false) {
  const { memory, update, squash } = kind, [before, now] = [signed(step.before), signed(step[memory])];
  const clauses = isEdited ? [[`your edit overrules this step, and sets ${memory} to ${now}`]]
    : step.before === undefined ? [[`this first step takes ${memory} to ${now}, from a starting state that was not tapped`]]
    : update === "c" ? lstmClauses(step)
    : update === "h" ? [keeping("z", step.z, `the state's ${before}`), [`the candidate fills the rest, and adds ${signed(step.written)}`]]
    : [[`${squash ? "with no gate to keep it, the state is worked out afresh: " : ""}this step takes ${memory} from ${before} to ${now}`]];
  const [first, ...rest] = clauses.flatMap((clause, k) => [...clause, k < clauses.length - 1 ? "; " : "."]);
  return [first[0].toUpperCase() + first.slice(1), ...rest];
}
