// The dialog that cancels one order.

import { showOutcome } from "./banners.js";
import { checkboxField, moneyField, noteField } from "./fields.js";
import { formatLines, formatMoney } from "./format.js";
import { openDialog } from "./forms.js";
import { paidAmount } from "./payments.js";
import { isOver } from "./sale-list.js";
import { WatchedOrder } from "./watched-order.js";

/** @import { Minor, Order, Sale } from "./api.js" */

/** @param {Order} order */
export function mayCancel(order) {
  return order.status !== "cancelled" && order.status !== "failed";
}

/** @param {Sale} sale */
export function restockField(sale) {
  return checkboxField("restock", true, {
    label: isOver(sale) ? "Keep the units in the stock" : "Put the units back on sale",
  });
}

/**
 * Says what becomes of the units of cancelled orders, for example "go back on sale".
 * @param {Sale} sale
 * @param {boolean} restock
 */
export function fateOfUnits(sale, restock) {
  if (!restock) return "be removed from the stock";
  if (isOver(sale)) return "return to the stock. Buyers cannot order them, because the sale has ended";
  const isShort = [...(sale.items ?? []), ...(sale.pools ?? [])].some(({ shortfall }) => shortfall > 0);
  return isShort ? "go back on sale, except for the units that make up for a stock that is short" : "go back on sale";
}

/**
 * @param {Minor} due
 * @param {Sale} sale
 */
export function refundText(due, sale) {
  if (!(Number(due) > 0)) return "No refund will be needed.";
  const byShop = sale.shop ? " The shop refunds its own payments automatically." : "";
  return `${formatMoney(due, sale)} will need to be refunded.${byShop}`;
}

/**
 * @param {Order} order
 * @param {Sale} sale
 */
export function askToCancelOrder(order, sale) {
  const watched = new WatchedOrder(order);
  const fee = moneyField("keep_minor", undefined, () => sale, {
    label: `Fee to keep in ${sale.currency}`,
    hint: "Leave this empty to refund everything.",
    optional: true,
  });
  const restock = restockField(sale);

  function whyNot() {
    if (watched.order.status === "failed") return "The order has failed, so there is nothing to cancel.";
    return mayCancel(watched.order) ? "" : `The order was already cancelled ${watched.doneBy("order.cancelled")}.`;
  }

  function text() {
    const { status, buyer, lines } = watched.order;
    const paid = paidAmount(watched.order);
    const kept = BigInt(Number(fee.peek() ?? 0));
    const holdsUnits = status !== "waiting" && status !== "expired";
    fee.node.hidden = paid === 0n && kept === 0n;
    restock.node.hidden = !holdsUnits;
    if (whyNot()) return [whyNot()];
    return [
      `This cancels the ${status} order of ${buyer} for ${formatLines(lines)}.`,
      holdsUnits ? `The units will ${fateOfUnits(sale, Boolean(restock.peek()))}.` : "",
      paid > 0 ? `The buyer has paid ${formatMoney(paid, sale)}.` : "",
      kept > paid ? "" : refundText(paid - kept, sale),
    ];
  }

  return openDialog({
    title: "Cancel this order?",
    text,
    refresh: watched.refresh,
    fields: [noteField(), fee, restock],
    confirm: "Cancel the order",
    irreversible: true,
    submit: async (options) => {
      const paid = paidAmount(watched.order);
      if (Number(options.keep_minor) > paid && !whyNot()) {
        throw new Error(`keep_minor must be at most ${formatMoney(paid, sale)}, which is what the buyer has paid`);
      }
      // If the buyer pays just after the last check, the server refuses to cancel the order that is now confirmed.
      const bodyFor = () => ({ ...options, even_if_confirmed: watched.order.status === "confirmed" });
      const { payments } = await watched.send("cancel", bodyFor, whyNot);
      const due = payments.reduce((sum, payment) => sum + BigInt(payment.due_minor), 0n);
      showOutcome(`The order was cancelled. ${refundText(due, sale)}`);
    },
  });
}
