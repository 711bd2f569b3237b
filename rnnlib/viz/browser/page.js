// Starts a saved page. `render` is the widget's own, and `serve` does what its kernel would.

function decoded(_key, value) {
  if (typeof value?.base64 !== "string") return value;
  const text = atob(value.base64), bytes = new Uint8Array(text.length);
  for (let k = 0; k < text.length; k++) bytes[k] = text.charCodeAt(k);
  return new DataView(bytes.buffer);
}

// As much of a widget's model as the views use.
function standIn(state) {
  const listeners = {};
  return {
    get: (name) => state[name],
    set(name, value) {
      if (state[name] === value) return;
      state[name] = value;
      this.tell(`change:${name}`);
    },
    save_changes() {},
    on: (event, listener) => (listeners[event] ??= []).push(listener),
    tell: (event, message) => listeners[event]?.forEach((listener) => listener(message)),
    send(message) {
      this.tell("question", message);
    },
  };
}

export function startPage(render, serve) {
  const pageModel = standIn(JSON.parse(document.getElementById("state").textContent, decoded));
  if (typeof serve === "function") serve(pageModel);
  render({ model: pageModel, el: document.querySelector("main") });
}
