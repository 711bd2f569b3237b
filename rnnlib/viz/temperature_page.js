// What temperature.py does, for a saved page.

import { inSlices, Model, SPLITS, steadyChooser } from "./browser/model.js";
import { softmax } from "./browser/network.js";
import { alone, range } from "./formats.js";

export function serve(widget) {
  const model = new Model(widget.get("model")), { network } = model, { bars, length, longest } = widget.get("sizes");

  function* workOut(asked) {
    const { temperature, top_k, seed } = asked, prompt = [...asked.prompt].slice(-longest).join("");
    const tokens = model.split(prompt), unseen = tokens.filter((token) => model.idOf(token) < 0);
    let step = network.zeros();
    for (const token of tokens.length ? tokens : ["\n"]) yield (step = network.step(model.input(model.idOf(token)), step));
    const ranked = (logits) => range(0, logits.length).sort((a, b) => logits[b] - logits[a]);
    const allowed = (logits) => {
      const least = logits[ranked(logits)[(temperature ? top_k ?? Infinity : 1) - 1]] ?? -Infinity;
      return logits.map((logit) => (logit < least ? -Infinity : logit));
    };
    const [logits, choose] = [network.logits(step), steadyChooser(temperature, seed)];
    const [own, used] = [logits, allowed(logits).map((logit) => logit / (temperature || 1))].map(softmax);
    const written = yield* model.write(step, 0, length, (next) => choose(allowed(next)));
    const notice = prompt !== asked.prompt ? `Only the last ${longest} characters of the prompt are read.`
      : unseen.length ? `${unseen.length} not in the vocabulary, and read as all zeros.` : "";
    const rows = ranked(logits).slice(0, bars).map((k) => ({ token: alone(model.tokens[k]), own: own[k], used: used[k] }));
    const gap = model.split === SPLITS.characters ? "" : " ";
    return { bars: rows, prompt, text: gap + written.join(gap), notice, for: asked };
  }

  widget.on("change:controls", async () => {
    const asked = widget.get("controls"), result = await inSlices(workOut(asked), () => asked === widget.get("controls"));
    if (result) widget.set("result", result);
  });
}
