// @ts-check
// Types that all widgets share. Only the type checker reads this file.

/**
 * A widget's traits, which the kernel and the browser keep alike.
 * @typedef {object} WidgetModel
 * @property {(trait: string) => any} get
 * @property {(trait: string, value: unknown) => void} set
 * @property {() => void} save_changes Sends the kernel what has been set.
 * @property {(event: string, listener: (message?: any) => void) => void} on As "change:text".
 * @property {(message: unknown) => void} send
 */

/**
 * How a signal is shown, as in palette.py.
 * @typedef {object} Look
 * @property {string} title
 * @property {string} colour
 * @property {boolean} is_gate
 */

/**
 * @typedef {object} Palette
 * @property {Record<string, Look>} looks By the signal's name.
 * @property {string} negative
 * @property {string} positive
 */

export {};
