// The form field for a sale's limits by identity and across a series of sales.

import { el } from "./dom.js";
import { Field, checkboxField, integerField, readFields, textField } from "./fields.js";
import { pluralize } from "./format.js";
import { RepeatableFields } from "./repeatable-fields.js";

/** @import { Schemas } from "./api.js" */

/** @param {Partial<Schemas["Limit"]>} limit */
function limitFields(limit) {
  return [
    textField("by", limit.by, {
      label: "Count by",
      hint: "The name of an identity that your backend sends, such as phone. Doorbuster's shop knows email, card and address. With a series, you can enter buyer.",
    }),
    integerField("units", limit.units ?? 1, { label: "Most units" }),
    textField("series", limit.series, {
      label: "Series",
      optional: true,
      hint: "Sales with the same series share one count. Leave empty to count only in this sale.",
    }),
    checkboxField("required", limit.required, { label: "Refuse orders without this identity" }),
  ];
}

/** @param {Schemas["Limit"][]} limits */
export function limitsField(limits = []) {
  /** @type {RepeatableFields<Schemas["Limit"]>} */
  const groups = new RepeatableFields("limit", limitFields);
  for (const limit of limits) groups.add(limit);
  // The hidden input contains all that is typed into the groups. So the field can tell whether anything has changed.
  const typed = () => JSON.stringify(groups.filled().map((fields) => fields.map((field) => field.peek())));
  const input = el("input", { type: "hidden", value: typed() });
  const read = () => /** @type {Schemas["Limit"][]} */ (groups.filled().map(readFields));
  const hint = "After the first order, only the number of units can change.";
  const field = new Field("limits", input, read, { optional: true, hint });
  for (const type of ["input", "click"]) {
    groups.node.addEventListener(type, () => {
      input.value = typed();
      field.setError("");
    });
  }
  field.node.classList.add("wide");
  field.node.append(groups.node);
  return field;
}

/** @param {Schemas["Limit"][]} limits */
export function formatLimits(limits) {
  const texts = limits.map(({ by, units, series, required }) => {
    return `${pluralize(units, "unit")} per ${by}${series ? ` in the series ${series}` : ""}${required ? " (required)" : ""}`;
  });
  return texts.join(", ") || "none";
}
