// Numbers and tokens as the widgets receive and print them.

export function typed(Kind, { buffer, byteOffset, byteLength }) {
  if (byteOffset % Kind.BYTES_PER_ELEMENT) return new Kind(buffer.slice(byteOffset, byteOffset + byteLength));
  return new Kind(buffer, byteOffset, byteLength / Kind.BYTES_PER_ELEMENT);
}

export function range(start, stop) {
  return Array.from({ length: Math.max(0, stop - start) }, (_, k) => start + k);
}

export function clamp(value, low, high) {
  return Math.max(low, Math.min(value, high));
}

export function number(value) {
  if (!Number.isFinite(value)) return "–";
  const digits = Math.abs(value) < 1e4 ? value.toFixed(2) : value.toExponential(1);
  return digits.replace("-0.00", "0.00").replace(/^-/, "−");
}

// For the user's own quantities, which may be of any size.
export function precise(value) {
  return Number.isFinite(value) ? `${+value.toPrecision(4)}`.replace(/^-/, "−") : "–";
}

export function signed(value) {
  return (value >= 0.005 ? "+" : "") + number(value);
}

export function percent(fraction) {
  return Number.isFinite(fraction) ? `${(100 * fraction).toFixed(fraction < 0.0995 ? 1 : 0)}%` : "–";
}

// Every token needs a shape, and none may reorder or swallow its neighbours.
export function printed(token) {
  if (token === "\n") return "↵";
  return token === "\t" ? "→   " : token.replace(/[\p{C}\p{Zl}\p{Zp}\ufe0e\ufe0f]/gu, "◌");
}

export function alone(token) {
  return new Map([[" ", "space"], ["\n", "new line"], ["\t", "tab"]]).get(token) ?? printed(token);
}
