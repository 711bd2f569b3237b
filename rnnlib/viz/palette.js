// @ts-check
// The colours of palette.py. They are written only there, and bundle.py fills them in here.

/** @import { Palette } from "./types.js" */

export const PALETTE = /** @type {Palette} */ ({/* palette.py */});
