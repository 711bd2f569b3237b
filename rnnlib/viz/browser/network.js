// The RNN, the LSTM and the GRU, forward and backward, with the weights laid out as PyTorch's.

import { range, typed } from "../formats.js";

const sigmoid = (a) => 1 / (1 + Math.exp(-a));
const tanh = (a) => 2 * sigmoid(2 * a) - 1; // faster than Math.tanh

// Signals are kept in 32 bits. Gradients need 64, since they may vanish.
export function vector(length, entry, Kind = Float64Array) {
  const values = new Kind(length);
  for (let k = 0; k < length; k++) values[k] = entry(k);
  return values;
}

export function norm(...vectors) {
  return Math.sqrt(vectors.reduce((sum, each) => each.reduce((part, value) => part + value * value, sum), 0));
}

// A matrix is a list of rows. They are plain arrays, which Chromium reads faster than typed ones.
function matrix(values, rows) {
  const width = values.length / rows;
  return range(0, rows).map((row) => Array.from(values.subarray(row * width, (row + 1) * width)));
}

// W x + b. This is most of a page's work. Each sum waits for its own last addition, so four rows
// are summed side by side.
export function affine(W, given, b) {
  const sums = b.slice(), x = Array.from(given);
  let row = 0;
  for (; row + 4 <= W.length; row += 4) {
    const w0 = W[row], w1 = W[row + 1], w2 = W[row + 2], w3 = W[row + 3];
    let s0 = 0, s1 = 0, s2 = 0, s3 = 0;
    for (let k = 0; k < x.length; k++) {
      const value = x[k];
      s0 += w0[k] * value;
      s1 += w1[k] * value;
      s2 += w2[k] * value;
      s3 += w3[k] * value;
    }
    sums[row] += s0;
    sums[row + 1] += s1;
    sums[row + 2] += s2;
    sums[row + 3] += s3;
  }
  for (; row < W.length; row++) for (let k = 0; k < x.length; k++) sums[row] += W[row][k] * x[k];
  return sums;
}

// The transpose of W, times d.
function backThrough(W, d) {
  const result = new Float64Array(W[0].length);
  W.forEach((weights, row) => {
    for (let k = 0, size = d[row]; k < result.length; k++) result[k] += weights[k] * size;
  });
  return result;
}

export function softmax(logits) {
  const most = logits.reduce((a, b) => Math.max(a, b)), odds = logits.map((logit) => Math.exp(logit - most));
  const total = odds.reduce((a, b) => a + b);
  return odds.map((each) => each / total);
}

// In `forward`, a = W x + b_x and u = U h + b_h, each with a block for every one of the `parts`.
// In `backward`, d is the gradient at the new state. It returns the gradient at each part's sum,
// and at the old state by the `direct` way round U. `make` builds a signal, and sees to edits.
function vanilla(squash, slope) {
  return {
    parts: ["h"],
    carries: ["h"],
    forward: (a, u, _before, make) => ({ h: make("h", (k) => squash(a[k] + u[k])) }),
    backward(d, { h }, _before, make) {
      const dh = make("h", (k) => d.h[k]);
      return { sums: { h: make("", (k) => dh[k] * slope(h[k])) }, direct: {} };
    },
  };
}

const CELLS = {
  RNN_TANH: vanilla(Math.tanh, (h) => 1 - h * h),
  RNN_RELU: vanilla((a) => Math.max(a, 0), (h) => +(h > 0)),
  LSTM: {
    parts: ["i", "f", "g", "o"],
    carries: ["h", "c"],
    forward(a, u, before, make) {
      const size = before.h.length, sum = (block, k) => a[block * size + k] + u[block * size + k];
      const i = make("i", (k) => sigmoid(sum(0, k)));
      const f = make("f", (k) => sigmoid(sum(1, k)));
      const g = make("g", (k) => tanh(sum(2, k)));
      const o = make("o", (k) => sigmoid(sum(3, k)));
      const c = make("c", (k) => f[k] * before.c[k] + i[k] * g[k]);
      const h = make("h", (k) => o[k] * tanh(c[k]));
      return { i, f, g, o, c, h };
    },
    backward(d, { i, f, g, o, c }, before, make) {
      const dh = make("h", (k) => d.h[k]);
      const viaH = make("", (k) => dh[k] * o[k] * (1 - Math.tanh(c[k]) ** 2));
      const dc = make("c", (k) => d.c[k] + viaH[k]);
      const sums = {
        i: make("i", (k) => dc[k] * g[k] * i[k] * (1 - i[k])),
        f: make("f", (k) => dc[k] * before.c[k] * f[k] * (1 - f[k])),
        g: make("g", (k) => dc[k] * i[k] * (1 - g[k] ** 2)),
        o: make("o", (k) => dh[k] * Math.tanh(c[k]) * o[k] * (1 - o[k])),
      };
      return { sums, direct: { c: make("", (k) => dc[k] * f[k]) }, memory: dc, viaH };
    },
  },
  GRU: {
    parts: ["r", "z", "n"],
    carries: ["h"],
    forward(a, u, before, make) {
      const size = before.h.length, recalled = u.slice(2 * size);
      const r = make("r", (k) => sigmoid(a[k] + u[k]));
      const z = make("z", (k) => sigmoid(a[size + k] + u[size + k]));
      const n = make("n", (k) => tanh(a[2 * size + k] + r[k] * recalled[k]));
      const h = make("h", (k) => z[k] * before.h[k] + (1 - z[k]) * n[k]);
      return { r, z, n, h, recalled };
    },
    backward(d, { r, z, n, recalled }, before, make) {
      const dh = make("h", (k) => d.h[k]);
      const dn = make("n", (k) => dh[k] * (1 - z[k]) * (1 - n[k] ** 2));
      const sums = {
        r: make("r", (k) => dn[k] * recalled[k] * r[k] * (1 - r[k])),
        z: make("z", (k) => dh[k] * (before.h[k] - n[k]) * z[k] * (1 - z[k])),
        n: dn,
      };
      const toU = { n: make("", (k) => dn[k] * r[k]) };
      return { sums, toU, direct: { h: make("", (k) => dh[k] * z[k]) }, memory: dh };
    },
  },
};

// A state, and a step, is a list with the named signals of each layer.
export class Network {
  constructor({ mode, units, layers, head }) {
    const cell = CELLS[mode], rows = cell.parts.length * units, floats = (bytes) => typed(Float32Array, bytes), bias = (bytes) => Array.from(floats(bytes));
    Object.assign(this, { mode, units, cell });
    this.layers = layers.map(({ W, U, b_x, b_h }) => ({ W: matrix(floats(W), rows), U: matrix(floats(U), rows), b_x: bias(b_x), b_h: bias(b_h) }));
    this.head = head && { W: matrix(floats(head.W), floats(head.b).length), b: bias(head.b) };
    this.inputSize = this.layers[0].W[0].length;
  }

  zeros(Kind = Float32Array) {
    return this.layers.map(() => Object.fromEntries(this.cell.carries.map((name) => [name, new Kind(this.units)])));
  }

  // Return the `make` of one layer at one step. An edit holds its signal, and so stops its gradient.
  maker(depth, t, edits, Kind, held) {
    const count = this.layers.length;
    const due = edits.filter(({ layer, position, onward }) => (layer + count) % count === depth && (onward ? t >= position : t === position));
    return (name, entry) => {
      const values = vector(this.units, entry, Kind);
      for (const edit of due) if (edit.signal === name) values[edit.unit] = held(edit);
      return values;
    };
  }

  step(x, state, t, edits) {
    return this.stepFrom(affine(this.layers[0].W, x, this.layers[0].b_x), state, t, edits);
  }

  // `a` is the first layer's W x + b_x.
  stepFrom(a, state, t = 0, edits = []) {
    let below;
    return this.layers.map(({ W, U, b_x, b_h }, depth) => {
      const make = this.maker(depth, t, edits, Float32Array, (edit) => edit.value);
      return (below = this.cell.forward(below ? affine(W, below.h, b_x) : a, affine(U, state[depth].h, b_h), state[depth], make));
    });
  }

  read(xs) {
    let state = this.zeros();
    return xs.map((x) => (state = this.step(x, state)));
  }

  logits(step) {
    return affine(this.head.W, step.at(-1).h, this.head.b);
  }

  // The gradient at a step's state of the loss for one answer, by default the likeliest.
  lossGradient(step, answer = -1) {
    const chances = softmax(this.logits(step)), d = this.zeros(Float64Array);
    const right = answer >= 0 ? answer : chances.indexOf(chances.reduce((a, b) => Math.max(a, b)));
    chances[right] = 0;
    chances[right] = -chances.reduce((a, b) => a + b); // which is p - 1, without the rounding
    d.at(-1).h = backThrough(this.head.W, chances);
    return d;
  }

  // Carry the gradient `d` from step t toward the start. Yield what happens at each step.
  *backward(steps, t, d, edits = []) {
    for (; t >= 0; t--) {
      const before = steps[t - 1] ?? this.zeros(), layers = [];
      let dx = null;
      for (let depth = this.layers.length - 1; depth >= 0; depth--) {
        const make = this.maker(depth, t, edits, Float64Array, () => 0);
        const arriving = { ...d[depth], h: d[depth].h.map((value, k) => value + (dx?.[k] ?? 0)) };
        const back = this.cell.backward(arriving, steps[t][depth], before[depth], make);
        const blocks = (parts) => vector(this.cell.parts.length * this.units, (k) => parts[this.cell.parts[Math.floor(k / this.units)]][k % this.units]);
        const viaU = backThrough(this.layers[depth].U, blocks({ ...back.sums, ...back.toU }));
        dx = backThrough(this.layers[depth].W, blocks(back.sums));
        layers[depth] = { ...back, arriving, viaU, leaving: { ...back.direct, h: viaU.map((value, k) => value + (back.direct.h?.[k] ?? 0)) } };
      }
      d = layers.map(({ leaving }) => leaving);
      yield { t, layers, dx };
    }
  }
}
