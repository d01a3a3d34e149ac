// The dialog that changes an order's items and quantities.

import { codeOf } from "./api.js";
import { el } from "./dom.js";
import { integerField, textField } from "./fields.js";
import { formatLines, formatMoney } from "./format.js";
import { openDialog } from "./forms.js";
import { paidAmount } from "./payments.js";
import { WatchedOrder } from "./watched-order.js";

/** @import { Order, Sale } from "./api.js" */

const MAX_QUANTITY = 10000;

/** @param {Order} order */
export function mayChange({ status }) {
  return status === "waiting" || status === "unpaid" || status === "confirmed";
}

/**
 * @param {Order} order
 * @param {() => Sale} currentSale
 */
export function askToChangeOrder(order, currentSale) {
  const watched = new WatchedOrder(order);
  const money = (/** @type {number | bigint} */ minor) => formatMoney(minor, currentSale());
  const quantities = order.lines.map(({ sku, quantity, price_minor: price }, i) => {
    const hint = `${money(price)} each. Enter 0 to remove this item.`;
    return integerField(`line${i}`, quantity, { label: `Units of ${sku}`, hint });
  });
  const added = textField("added", "", { label: "Add the item with this SKU", optional: true });
  const addedUnits = integerField("units", 1, { label: "Units of the added item" });
  const items = () => currentSale().items ?? [];
  const options = items().map((item) => new Option(`${item.name}, ${money(item.price_minor)}`, item.sku));
  const list = el("datalist", { id: "skus" }, ...options);
  added.node.append(list);
  added.input.setAttribute("list", list.id);

  /** Returns the lines in the form. An item that is already in the order keeps its price. */
  function newLines() {
    const lines = order.lines.map((line, i) => ({ ...line, quantity: Number(quantities[i].peek() ?? 0) }));
    const item = items().find(({ sku }) => sku === added.peek());
    const units = Number(addedUnits.peek() ?? 0);
    const same = lines.find(({ sku }) => sku === item?.sku);
    if (same) same.quantity += units;
    else if (item) lines.push({ sku: item.sku, quantity: units, price_minor: item.price_minor });
    return lines.filter((line) => line.quantity > 0);
  }

  function unknownSku() {
    const isKnown = !added.peek() || items().some(({ sku }) => sku === added.peek());
    return isKnown ? "" : `The sale has no item with the SKU "${added.peek()}". A SKU must match exactly.`;
  }

  function whyNot() {
    const { status, lines } = watched.order;
    if (!mayChange(watched.order)) return `The order is now ${status}, so it cannot be changed.`;
    const isSame = JSON.stringify(lines) === JSON.stringify(order.lines);
    return isSame ? "" : `The order was changed to ${formatLines(lines)} ${watched.doneBy("order.changed")}.`;
  }

  function text() {
    if (whyNot() || unknownSku()) return [whyNot() || unknownSku()];
    const lines = newLines();
    const total = lines.reduce((sum, line) => sum + BigInt(line.price_minor) * BigInt(line.quantity), 0n);
    const difference = total - BigInt(order.total_minor);
    const effect = `, which is ${difference < 0 ? `${money(-difference)} less` : `${money(difference)} more`}`;
    const isPaid = watched.order.status === "confirmed" && paidAmount(watched.order) > 0;
    return [
      `Now: ${formatLines(order.lines)}, for ${money(BigInt(order.total_minor))}.`,
      `After the change: ${formatLines(lines) || "nothing"}, for ${money(total)}${difference ? effect : ""}.`,
      watched.order.status === "waiting" ? "The order keeps its position on the waiting list." : "",
      isPaid ? "The order is paid. Any difference goes into the order's balance, which you can then settle." : "",
    ];
  }

  async function submit() {
    if (unknownSku()) throw new Error(unknownSku());
    const lines = newLines().map(({ sku, quantity, price_minor }) => ({
      sku,
      quantity,
      expected_price_minor: price_minor,
    }));
    if (lines.length === 0) throw new Error("An order needs at least one item. To remove all items, cancel the order.");
    if (lines.some(({ quantity }) => quantity > MAX_QUANTITY))
      throw new Error("Enter at most 10,000 units of an item.");
    await watched
      .send("change", (version) => ({ lines, version }), whyNot)
      .catch((error) => {
        if (codeOf(error) !== "price_changed") throw error;
        throw new Error("The item's price has just changed. Check the new total, and then confirm.");
      });
  }

  return openDialog({
    title: "Change the order's items",
    text,
    refresh: watched.refresh,
    fields: [...quantities, added, addedUnits],
    confirm: "Change the order",
    submit,
  });
}
