// @ts-check

/** @typedef {{getIn(path: string[]): number}} Operation */

/** @param {Operation} entry */
function positionOf(entry) {
  return entry.getIn(["operation", "x-position"]);
}

// @ts-expect-error The viewer's script defines it.
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#api",
  validatorUrl: null, // it is a service on another host
  operationsSorter: (/** @type {Operation} */ a, /** @type {Operation} */ b) => positionOf(a) - positionOf(b),
});
