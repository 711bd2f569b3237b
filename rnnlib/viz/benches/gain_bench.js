// What `gain_bench` does, for a saved page.

import { Network, norm, vector } from "../browser/network.js";
import { range, typed } from "../formats.js";
import { restageWith } from "./sliders.js";

export function serve(widget) {
  const page = widget.get("page"), [U, noise, ends] = [page.U, page.noise, page.ends].map((bytes) => typed(Float32Array, bytes));
  const { units } = page, batch = ends.length / units, steps = noise.length / ends.length, [{ curves, ...panel }] = widget.get("scene").panels;
  const [W, zeros] = [vector(units * units, (k) => +(k % (units + 1) === 0), Float32Array), new Float32Array(units)];
  const row = (all, k) => all.subarray(k * units, (k + 1) * units);

  restageWith(widget, function* ({ "gain of U": gain, "size of inputs": size }) {
    const network = new Network({ mode: "RNN_TANH", units, layers: [{ W, U: U.map((w) => gain * w), b_x: zeros, b_h: zeros }] });
    const sizes = Array(steps).fill(0);
    for (let n = 0; n < batch; n++) {
      const run = network.read(range(0, steps).map((t) => row(noise, t * batch + n).map((x) => size * x)));
      for (const { t, dx } of network.backward(run, steps - 1, [{ h: Float64Array.from(row(ends, n)) }])) sizes[steps - 1 - t] += norm(dx);
      yield;
    }
    const lines = [sizes.map((each) => Math.log10(each / sizes[0])), sizes.map((_, lag) => lag * Math.log10(gain))];
    const verdict = `At lag ${steps - 1} the gradient is ${(sizes.at(-1) / sizes[0]).toExponential(0)} times its size at lag 0.`;
    return { ...widget.get("scene"), verdict, panels: [{ ...panel, curves: curves.map((curve, k) => ({ ...curve, values: lines[k] })) }] };
  });
}
