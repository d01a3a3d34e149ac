// The dialog that changes an order's items and quantities.

import { apiPath, callApi } from "./api.js";
import { el } from "./dom.js";
import { integerField, textField } from "./fields.js";
import { openDialog } from "./forms.js";

/** @import { Order, Sale } from "./api.js" */
/** @import { Value } from "./fields.js" */

/**
 * @param {Order} order
 * @param {Sale} sale
 */
export function askToChangeOrder(order, sale) {
  const quantities = order.lines.map(({ sku, quantity }, i) => {
    return integerField(`line${i}`, quantity, { label: `Units of ${sku}`, hint: "Enter 0 to remove this item." });
  });
  const added = textField("added", "", { label: "Add the item with this SKU", optional: true });
  const options = (sale.items ?? []).map((item) => new Option(item.name, item.sku));
  const list = el("datalist", { id: "skus" }, ...options);
  added.node.append(list);
  added.input.setAttribute("list", list.id);

  /** @param {Record<string, Value>} values */
  async function submit(values) {
    const units = new Map(order.lines.map(({ sku }, i) => [sku, Number(values[`line${i}`])]));
    const sku = String(values.added);
    if (sku) units.set(sku, (units.get(sku) ?? 0) + Number(values.units));
    const lines = [...units].map(([sku, quantity]) => ({ sku, quantity })).filter((line) => line.quantity > 0);
    if (lines.length === 0) throw new Error("An order needs at least one item. To remove all items, cancel the order.");
    try {
      await callApi(apiPath("orders", order.id, "change"), "POST", { lines, version: order.version });
    } catch (error) {
      if (/** @type {Error} */ (error).cause !== "order_changed") throw error;
      throw new Error("The order has changed since you opened this dialog. Go back and check the order.");
    }
  }

  return openDialog({
    title: "Change the order's items",
    text: [
      "Either all of your changes are made, or none of them.",
      "If the total changes, you must charge or refund the difference yourself.",
    ],
    fields: [...quantities, added, integerField("units", 1, { label: "Units of the added item" })],
    confirm: "Change the order",
    submit,
  });
}
