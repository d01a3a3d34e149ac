// The form field that sells a sale in Doorbuster's own shop.

import { el } from "./dom.js";
import { Field, checkboxField, listField, moneyField, readFields } from "./fields.js";
import { formatMoney } from "./format.js";

/** @import { Currency, Schemas } from "./api.js" */

/**
 * @param {Schemas["Shop"] | undefined} shop
 * @param {() => Currency} currency
 */
export function shopField(shop, currency) {
  const isSold = checkboxField("in_shop", Boolean(shop), {
    label: "Sell in Doorbuster's shop",
    hint: "The shop signs buyers in, sends the mails and takes the payments. After the first order, you cannot turn this on or off.",
  });
  const countries = listField("ship_to", shop?.ship_to ?? undefined, {
    label: "Countries that you ship to",
    hint: "Two-letter codes with commas, such as DE, AT. Leave empty if nothing is shipped.",
  });
  const shipping = moneyField(
    "shipping_minor",
    shop?.shipping_minor ? Number(shop.shipping_minor) : undefined,
    currency,
    {
      label: "Shipping cost for one order",
      optional: true,
    },
  );
  const details = el("div", { className: "fields", hidden: !shop }, countries.node, shipping.node);

  // The hidden input contains all that is typed. So the field can tell whether anything has changed.
  const typed = () => JSON.stringify([isSold.peek(), countries.input.value, shipping.input.value]);
  const input = el("input", { type: "hidden", value: typed() });
  const read = () => (isSold.peek() ? /** @type {Schemas["Shop"]} */ (readFields([countries, shipping])) : null);
  const field = new Field("shop", input, read, { optional: true });
  field.node.addEventListener("input", () => {
    input.value = typed();
    details.hidden = !isSold.peek();
    field.setError("");
  });
  field.node.classList.add("wide");
  field.node.append(isSold.node, details);
  return field;
}

/**
 * @param {Schemas["Shop"]} shop
 * @param {Currency} currency
 */
export function formatShop({ ship_to: countries, shipping_minor: shipping = 0 }, currency) {
  if (!countries?.length) return "yes, and nothing is shipped";
  return `yes, with shipping to ${countries.join(", ")} for ${formatMoney(shipping, currency)}`;
}
