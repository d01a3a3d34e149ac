/** @typedef {{getIn(path: string[]): number}} Operation */

/** @param {Operation} entry */
function positionOf(entry) {
  return entry.getIn(["operation", "x-position"]);
}

// @ts-expect-error swagger-ui-bundle.js defines this global function.
SwaggerUIBundle({
  url: "openapi.json",
  dom_id: "#api",
  validatorUrl: null, // The validator is turned off because it is a service on another host.
  operationsSorter: (/** @type {Operation} */ a, /** @type {Operation} */ b) => positionOf(a) - positionOf(b),
});
