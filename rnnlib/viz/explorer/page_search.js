// The search of rnnlib.probe.searching, for a saved page.

import { Model, randomNumbers } from "../browser/model.js";
import { vector } from "../browser/network.js";
import { range } from "../formats.js";
import { Signal } from "./reading.js";

const PATTERN_MS = 2000;

// Each takes a list of characters, and gives a number for every one.
const PROPERTIES = {
  "inside quotes": (chars, inside = false) => chars.map((char, t) => {
    if ('"“”'.includes(char)) inside = char === '"' ? !inside : char === "“";
    return +(inside &&= !(char === "\n" && chars[t - 1] === "\n"));
  }),
  "bracket depth": (chars, depth = 0) => chars.map((char) => (depth = Math.max(0, depth + "([{".includes(char) - ")]}".includes(char)))),
  column: (chars, count = 0) => chars.map((char) => (count = char === "\n" ? 0 : count + 1)),
};

// In a worker, since a pattern can run for years, and only a worker can be stopped.
function matchesOf(pattern, text) {
  const find = ({ data: [regexp, within] }) => postMessage([...within.matchAll(regexp)].map((match) => [match.index, match.index + match[0].length]));
  const regexp = new RegExp(pattern, "gm"), address = URL.createObjectURL(new Blob([`onmessage = ${find}`])), worker = new Worker(address);
  const tooLong = `'${pattern}' takes too long on this text. The usual cause is one repeat inside another, as in (a+)+.`;
  return new Promise((resolve, reject) => {
    worker.onmessage = ({ data }) => resolve(data);
    worker.postMessage([regexp, text]);
    setTimeout(() => reject(new Error(tooLong)), PATTERN_MS);
  }).finally(() => [worker.terminate(), URL.revokeObjectURL(address)]);
}

// `known` holds the properties that only Python could work out, on the text that was saved.
export async function propertyValues({ tokens, byWord }, known, { name, pattern, spans }) {
  if (spans) return tokens.map((_, t) => +spans.some(([start, stop]) => t >= start && t < stop));
  if (known[name] === null) throw new Error(`“${name}” was worked out in Python, so this page has it only for the text that it opened with.`);
  if (known[name]) return known[name];
  const text = tokens.join(byWord ? " " : "");
  let end = -byWord;
  if (name) {
    const values = PROPERTIES[name]([...text]);
    return tokens.map((token) => values[(end += [...token].length + byWord) - 1]);
  }
  const inside = new Uint8Array(text.length);
  for (const [start, stop] of await matchesOf(pattern, text)) inside.fill(1, start, stop);
  return tokens.map((token) => +inside.subarray(end + byWord, (end += token.length + byWord)).includes(1));
}

// As `fair_cut` and `rank_units`. `control` promises the memory of an untrained model.
export async function searchInPage(passage, known, details, memory, control) {
  const wanted = await propertyValues(passage, known, details);
  const changes = range(1, wanted.length).filter((t) => wanted[t] !== wanted[t - 1]);
  if (!changes.length) return { wanted };
  const gaps = range(1, changes.length).filter((k) => k % 2 === +(wanted[0] !== 0));
  const [later] = gaps.sort((a, b) => Math.abs(a - changes.length / 2) - Math.abs(b - changes.length / 2));
  const cut = later ? Math.floor((changes[later - 1] + changes[later]) / 2) : wanted.length;
  const rank = (packed) => {
    const signal = new Signal(packed), testable = new Set(wanted.slice(cut)).size > 1;
    const [found, tested] = [signal.correlations(wanted, 0, cut), signal.correlations(wanted, cut)];
    const matches = range(0, signal.units).map((unit) => [unit, found[unit], testable ? tested[unit] : null]);
    return matches.sort((a, b) => Math.abs(b[1]) - Math.abs(a[1]));
  };
  return { trained: rank(memory), untrained: rank(await control()), cut, wanted };
}

// The same shape, with weights drawn afresh. Its table has the variance of PyTorch's.
export function untrained(packed) {
  const random = randomNumbers(0), limit = packed.units ** -0.5;
  const drawn = (bytes, most) => vector(bytes.byteLength / 4, () => most * (2 * random() - 1), Float32Array);
  const layers = packed.layers.map((layer) => Object.fromEntries(Object.entries(layer).map(([name, bytes]) => [name, drawn(bytes, limit)])));
  return new Model({ ...packed, layers, head: null, table: packed.table && drawn(packed.table, Math.sqrt(3)) });
}
