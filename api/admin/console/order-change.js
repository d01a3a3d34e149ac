// @ts-check
// Giving an order other items.

import { call, path } from "./api.js";
import { countField, textField } from "./fields.js";
import { ask } from "./forms.js";

/**
 * @param {import("./api.js").Order} order
 * @param {import("./api.js").Sale} sale
 */
export function askToChangeOrder(order, sale) {
  const quantities = order.lines.map(({ sku, quantity }, i) => {
    return countField(`line${i}`, quantity, { label: `Units of ${sku}`, hint: "0 takes it out." });
  });
  const added = textField("added", "", { label: "Add the item with this SKU", optional: true });
  const options = sale.items.map((item) => new Option(item.name, item.sku));
  const list = Object.assign(document.createElement("datalist"), { id: "skus" });
  list.append(...options);
  added.node.append(list);
  added.input.setAttribute("list", list.id);

  /** @param {Record<string, import("./fields.js").Value>} values */
  async function submit(values) {
    const units = new Map(order.lines.map(({ sku }, i) => [sku, Number(values[`line${i}`])]));
    const sku = String(values.added);
    if (sku) units.set(sku, (units.get(sku) ?? 0) + Number(values.units));
    const lines = [...units].map(([sku, quantity]) => ({ sku, quantity })).filter((line) => line.quantity > 0);
    if (lines.length === 0) throw new Error("An order needs an item. To take them all out, cancel it.");
    try {
      await call(path("orders", order.id, "change"), "POST", { lines, version: order.version });
    } catch (error) {
      if (/** @type {Error} */ (error).cause !== "order_changed") throw error;
      throw new Error("The order has changed since you opened this. Go back, and look again.");
    }
  }

  return ask({
    title: "Change the order's items",
    text: ["It is all changed or nothing is. Any difference in price is yours to charge or pay back."],
    fields: [...quantities, added, countField("units", 1, { label: "Units of that" })],
    confirm: "Change the order",
    submit,
  });
}
