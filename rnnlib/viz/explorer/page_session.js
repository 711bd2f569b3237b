// What session.py does, for a saved page, in which the model runs by itself.

import { inSlices, Model, steadyChooser } from "../browser/model.js";
import { affine, norm, softmax, vector } from "../browser/network.js";
import { percent, range } from "../formats.js";
import { propertyValues, searchInPage, untrained } from "./page_search.js";

const GUESSES = 8, GRADIENT_SPAN = 500, TEMPERATURE = 0.6, FIRST_PROGRESS_MS = 60, PROGRESS_MS = 500;

// The ids of the likeliest tokens, without sorting them all.
function likeliest(chances) {
  const best = [];
  for (let id = 0; id < chances.length; id++) {
    let place = best.length;
    while (place > 0 && chances[id] > chances[best[place - 1]]) place--;
    if (place < GUESSES) best.splice(place, 0, id);
    if (best.length > GUESSES) best.pop();
  }
  return best;
}

// How many entries two lists begin with in common.
function sharedStart(one, other) {
  const differs = one.findIndex((entry, k) => entry !== other[k]);
  return differs < 0 ? one.length : differs;
}

// A model's steps through a text. They are kept as far as the next text and its edits are the same.
class Run {
  constructor(model) {
    Object.assign(this, { model, ids: [], edits: [], steps: [], said: [] });
  }

  copy() {
    return Object.assign(new Run(this.model), this, { steps: [...this.steps], said: [...this.said] });
  }

  // Return how many steps would stand.
  holdsFor(ids, edits) {
    const others = [edits, this.edits].flatMap((list) => list.slice(sharedStart(edits, this.edits)));
    return Math.min(this.steps.length, sharedStart(ids, this.ids), ...others.map((edit) => edit.position));
  }

  aimAt(ids, edits) {
    this.steps.length = this.said.length = this.holdsFor(ids, edits);
    return Object.assign(this, { ids, edits });
  }

  *readUpTo(length) {
    const { model, model: { network }, steps } = this;
    while (steps.length < length) {
      const t = steps.length;
      steps.push(model.step(this.ids[t], steps.at(-1) ?? network.zeros(), t, this.edits));
      const chances = network.head && new Float32Array(softmax(network.logits(steps[t])));
      this.said.push(chances && { chances, best: likeliest(chances) });
      yield;
    }
  }

  signal(layer, name, first = 0, length = this.steps.length) {
    return { units: this.model.network.units, rows: this.steps.slice(first, length).map((step) => step[layer][name]) };
  }

  // As `serialise_predictions`.
  guesses(first, length) {
    const { model, ids, said } = this, count = Math.min(GUESSES, model.tokens.length), rows = said.slice(first, length);
    const places = vector(rows.length * count, (k) => rows[Math.floor(k / count)].best[k % count], Int32Array);
    const chances = vector(rows.length * count, (k) => rows[Math.floor(k / count)].chances[places[k]], Float32Array);
    const surprise = vector(rows.length, (k) => -Math.log(Math.max(1e-30, said[first + k - 1]?.chances[ids[first + k]])), Float32Array);
    return { count, names: model.tokens, places, chances, surprise };
  }
}

class PageSession {
  constructor(widget) {
    Object.assign(this, { widget, saved: widget.get("text"), turn: 0, serial: 0 });
    this.load(momentOf(widget));
    this.tokens = this.model.split(this.saved);
    this.publish(0);
  }

  load({ model, reading }) {
    [this.model, this.shape] = [new Model(model), reading];
    this.plain = this.shown = new Run(this.model);
    this.sent = { tokens: [], edits: [] };
  }

  replay(moment) {
    this.load(moment);
    this.read();
  }

  refusal(text, tokens) {
    const { characters, tokens: most } = this.shape.limits, count = (n) => n.toLocaleString("en"), length = [...text].length;
    if (length > characters) return `The explorer reads up to ${count(characters)} characters, and this text has ${count(length)}. Give it a shorter passage.`;
    return tokens.length > most ? `With a model this large the explorer reads up to ${count(most)} tokens, and this text has ${count(tokens.length)}. Give it a shorter passage.` : "";
  }

  // An edit stays as long as the text up to it is the same.
  takeText() {
    const text = this.widget.get("text"), tokens = this.model.split(text), problem = this.refusal(text, tokens);
    this.widget.set("problem", problem);
    if (problem) return;
    const same = sharedStart(tokens, this.tokens);
    Object.assign(this, { text, tokens });
    this.widget.set("edits", this.widget.get("edits").filter((edit) => edit.position < same));
  }

  read() {
    const { model, tokens } = this, [ids, edits, turn] = [tokens.map((token) => model.idOf(token)), this.widget.get("edits"), ++this.turn];
    const [start] = [this.shown, this.plain].sort((a, b) => b.holdsFor(ids, edits) - a.holdsFor(ids, edits));
    const shown = (this.shown = edits.length ? start.copy().aimAt(ids, edits) : this.plain), plain = this.plain.aimAt(ids, []);
    function* both() {
      for (let length = 1; length <= ids.length; length++) for (const run of [plain, shown]) yield* run.readUpTo(length);
    }
    let dueAt = performance.now() + FIRST_PROGRESS_MS;
    const showProgress = () => {
      const now = performance.now();
      if (now < dueAt) return;
      this.publish(Math.min(plain.steps.length, shown.steps.length));
      dueAt = now + Math.max(PROGRESS_MS, 8 * (performance.now() - now)); // so that reading gets most of the time
    };
    this.done = inSlices(both(), () => turn === this.turn, showProgress).then(() => turn === this.turn && this.publish(ids.length));
  }

  // As `serialise_session`: the view keeps the steps before `first`.
  publish(length) {
    const { model, shape, shown, plain, sent } = this, tokens = this.tokens.slice(0, length), isPartial = length < this.tokens.length;
    const first = sharedStart(shown.edits, sent.edits) < Math.max(shown.edits.length, sent.edits.length) ? 0 : sharedStart(tokens, sent.tokens);
    const guesses = (run) => model.network.head && run.guesses(first, length);
    const layers = (run, names) => model.network.layers.map((_, depth) => Object.fromEntries(names.map((name) => [name, run.signal(depth, name, first, length)])));
    this.sent = { tokens, edits: shown.edits };
    this.widget.set("reading", {
      ...shape,
      first,
      serial: ++this.serial,
      tokens: tokens.slice(first),
      isPartial,
      notice: isPartial ? `Still reading: ${percent(length / this.tokens.length)} so far.` : this.text === this.saved ? shape.notice : "",
      unknown: range(first, length).filter((t) => !model.ids.has(tokens[t])),
      layers: layers(shown, shape.signals.map(({ name }) => name)).map((values) => ({ values, start: new Float32Array(shape.units) })),
      guesses: guesses(shown),
      uneditedGuesses: guesses(plain),
      uneditedStates: shown === plain ? null : layers(plain, shape.states),
      edits: shown.edits,
    });
  }

  get passage() {
    return { tokens: this.sent.tokens, byWord: this.shape.byWord };
  }

  get known() {
    return Object.fromEntries(Object.entries(this.widget.get("properties")).map(([name, values]) => [name, this.text === this.saved ? values : null]));
  }

  property_values(details) {
    return propertyValues(this.passage, this.known, details);
  }

  async search(details, isWanted) {
    await this.done;
    return searchInPage(this.passage, this.known, details, this.shown.signal(details.layer, this.shape.memory), async () => {
      const control = (this.control ??= new Run(untrained(this.widget.get("model")))).aimAt(this.plain.ids, []);
      await inSlices(control.readUpTo(control.ids.length), isWanted);
      return control.signal(details.layer, this.shape.memory);
    });
  }

  drivers({ position, unit, layer, part }) {
    const { model, model: { network }, shown: { steps, ids } } = this, { W, U, b_x, b_h } = network.layers[layer];
    const row = network.cell.parts.indexOf(part) * network.units + unit, x = layer ? steps[position][layer - 1].h : model.input(ids[position]);
    const state = Array.from((steps[position - 1] ?? network.zeros())[layer].h, (h, k) => U[row][k] * h);
    return { input: affine([W[row]], x, [0])[0], state, b_x: b_x[row], b_h: b_h[row] };
  }

  gradient({ position, unit, layer }, isWanted) {
    const { model: { network }, shown } = this, steps = [...shown.steps], sizes = shown.ids.map((_, t) => (t > position ? 0 : null));
    const d = unit === null ? network.lossGradient(steps[position]) : network.zeros(Float64Array);
    if (unit !== null) d[layer][this.shape.memory][unit] = 1;
    function* measure() {
      for (const { t, dx } of network.backward(steps, position, d, shown.edits)) {
        yield (sizes[t] = norm(dx));
        if (position - t + 1 === GRADIENT_SPAN) break;
      }
      return sizes;
    }
    return inSlices(measure(), isWanted);
  }

  async continuations({ position, seed }, isWanted) {
    const { model, shape: { byWord } } = this, written = [];
    for (const [step, edits] of [...new Set([this.plain, this.shown])].map((run) => [run.steps[position], run.edits])) {
      const made = edits.filter((edit) => edit.position <= position);
      const tokens = await inSlices(model.write(step, position, byWord ? 25 : 120, steadyChooser(TEMPERATURE, seed), made), isWanted);
      written.push(tokens?.join(byWord ? " " : ""));
    }
    return written;
  }
}

// The model and the reading of the chosen snapshot, if there are several.
function momentOf(widget) {
  const index = widget.get("snapshot"), moment = widget.get("moments")?.[index];
  if (!moment) return { model: widget.get("model"), reading: widget.get("reading") };
  return { model: moment.model, reading: { ...moment.reading, training: { ...widget.get("training"), index } } };
}

// A recorded run can still be searched, since that needs no new one.
function recordedSession(widget) {
  const replay = ({ reading }) => widget.set("reading", reading);
  replay(momentOf(widget));
  return {
    replay,
    property_values: ({ name }) => widget.get("properties")[name],
    attribution({ position, output }) {
      const held = widget.get("explanations");
      const found = held.find((each) => each.position === position && (output === null ? each.isLargest : each.output === output));
      if (found) return found;
      const step = held[0]?.position, where = widget.get("reading").times?.[step] ?? `position ${step}`;
      const limit = position === step ? `${held.length} of the outputs, and not this one` : `what the model said after ${where}`;
      throw new Error((!held.length || position === step) && widget.get("unexplained") || `This page explains only ${limit}.`);
    },
    search(details) {
      const reading = widget.get("reading"), memory = reading.layers[details.layer].values[reading.memory];
      return searchInPage(reading, widget.get("properties"), details, memory, () => widget.get("control")[details.layer]);
    },
  };
}

export function serve(widget) {
  const session = widget.get("model") ? new PageSession(widget) : recordedSession(widget), latest = {};
  widget.on("question", async ({ question, details, id }) => {
    latest[question] = id;
    try {
      await new Promise(requestAnimationFrame); // so that what has been asked for is drawn first
      if (latest[question] === id) widget.tell("msg:custom", { id, answer: await session[question](details, () => latest[question] === id) });
    } catch (error) {
      widget.tell("msg:custom", { id, problem: error.message });
    }
  });
  widget.on("change:snapshot", () => session.replay(momentOf(widget)));
  if (!widget.get("model")) return;
  widget.on("change:text", () => session.takeText());
  widget.on("change:edits", () => session.read());
  session.takeText();
}
