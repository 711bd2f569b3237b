// @ts-check
// Imports modules that have no address. A widget's script arrives as one string, and a page opened
// from disk may not import files, so bundle.py sends each module's source along with this loader.

/**
 * A module's source, cut at its imports. A number stands for the address of an earlier module.
 * @typedef {(string | number)[]} Source
 */

/**
 * Return each module's exports.
 * @param {Source[]} sources
 */
export async function importAll(sources) {
  /** @type {string[]} */
  const urls = [];
  for (const source of sources) {
    const parts = source.map((part) => typeof part === "number" ? urls[part] : part);
    urls.push(URL.createObjectURL(new Blob(parts, { type: "text/javascript" })));
  }
  try {
    return await Promise.all(urls.map((url) => import(url)));
  } finally {
    urls.forEach((url) => URL.revokeObjectURL(url));
  }
}
