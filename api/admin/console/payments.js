// The dialogs that record a refund or a payment. Doorbuster itself never moves money.

import { showOutcome } from "./banners.js";
import { moneyField, textField } from "./fields.js";
import { formatMoney } from "./format.js";
import { confirmWarnings, openDialog } from "./forms.js";
import { WatchedOrder } from "./watched-order.js";

/** @import { Order, Payment, Sale } from "./api.js" */

/** @param {Payment} payment */
export function hasRefundDue(payment) {
  return payment.status === "refund_due" || Number(payment.due_minor) > 0;
}

/**
 * Returns the part of a payment that has not been refunded.
 * @param {Payment} payment
 */
export function netAmount(payment) {
  return BigInt(payment.amount_minor) - BigInt(payment.refunded_minor);
}

/**
 * Returns the money that counts towards the order.
 * @param {Order} order
 */
export function paidAmount(order) {
  const counted = order.payments.filter(({ status }) => status === "applied" || status === "partial");
  return counted.reduce((sum, payment) => sum + netAmount(payment), 0n);
}

/**
 * Opens the dialog for a refund that is due. For any other payment, the dialog asks for the amount.
 * @param {Order} order
 * @param {string} reference
 * @param {Sale} sale
 */
export function askToRecordRefund(order, reference, sale) {
  const watched = new WatchedOrder(order);
  const payment = () => /** @type {Payment} */ (watched.order.payments.find((other) => other.reference === reference));
  const seen = payment();
  const isDue = hasRefundDue(seen);
  // A shop's backend may report the same refund, with the payment provider's ID. A partial refund leaves money in the
  // payment, so only that ID lets the server recognise the second report.
  const isPart = seen.status !== "refund_due";
  const amount = moneyField("amount_minor", undefined, () => sale, { label: `Refunded amount in ${sale.currency}` });
  const id = textField("refund_reference", "", { label: "The refund's ID at your payment provider" });

  function whyNot() {
    if (payment().refunded_minor !== seen.refunded_minor || payment().status === "refunded") {
      return `A refund was already recorded ${watched.doneBy("payment.refunded", reference)}. Do not pay it again.`;
    }
    const isSame = payment().due_minor === seen.due_minor && payment().status === seen.status;
    return isSame ? "" : "The amount to refund has changed. Go back and check the order.";
  }

  return openDialog({
    title: isDue ? `Have you refunded ${formatMoney(seen.due_minor, sale)}?` : "Record a refund",
    text: () => [
      `This records a refund to ${order.buyer} from the payment ${reference}.`,
      isDue ? "" : `No refund is due. You can refund up to ${formatMoney(netAmount(seen), sale)}.`,
      isDue ? "" : `The order stays ${watched.order.status}.`,
      "Doorbuster does not send any money.",
      whyNot(),
    ],
    refresh: watched.refresh,
    fields: [...(isDue ? [] : [amount]), ...(isPart ? [id] : [])],
    confirm: "Mark as refunded",
    irreversible: true,
    submit: async (values) => {
      if (!isDue && !(Number(values.amount_minor) > 0 && Number(values.amount_minor) <= netAmount(seen))) {
        throw new Error(`amount_minor must be more than 0, and at most ${formatMoney(netAmount(seen), sale)}`);
      }
      const part = isPart ? { amount_minor: Number(seen.due_minor), ...values } : {};
      await watched.send("refunds", (version) => ({ reference, version, ...part }), whyNot);
    },
  });
}

/**
 * Opens the dialog that settles a positive balance.
 * @param {Order} order
 * @param {Sale} sale
 */
export function askToRecordPayment(order, sale) {
  const watched = new WatchedOrder(order);
  const balance = () => Number(watched.order.balance_minor);
  const reference = textField("reference", "", { label: "The payment's ID at your payment provider" });
  const amount = moneyField("amount_minor", balance(), () => sale, { label: `Amount received in ${sale.currency}` });
  const discount = moneyField("discount_minor", undefined, () => sale, { optional: true });

  function whyNot() {
    const recorded = watched.order.payments.find((payment) => payment.reference === reference.peek());
    if (recorded) return `A payment of ${formatMoney(recorded.amount_minor, sale)} with this ID is already recorded.`;
    return balance() > 0 ? "" : "The buyer owes nothing any more. Go back and check the payments.";
  }

  /** Returns a warning if the typed amounts do not add up to the balance. */
  function mismatch() {
    const excess = Number(amount.peek() ?? 0) + Number(discount.peek() ?? 0) - balance();
    if (excess === 0 || whyNot()) return "";
    return excess > 0
      ? `The amount and the discount together are ${formatMoney(excess, sale)} more than the buyer owes.`
      : `The buyer will still owe ${formatMoney(-excess, sale)}.`;
  }

  return openDialog({
    title: "Record the buyer's payment",
    text: () => [
      whyNot() || `${order.buyer} owes ${formatMoney(balance(), sale)}. Doorbuster does not collect any money.`,
      "If you do not charge the whole difference, enter the rest as a discount, and lower the amount.",
      mismatch(),
    ],
    refresh: watched.refresh,
    fields: [reference, amount, discount],
    confirm: "Record the payment",
    irreversible: true,
    submit: async (values) => {
      if (whyNot()) throw new Error(whyNot());
      await confirmWarnings(mismatch() ? [mismatch()] : [], "Record it anyway");
      const paid = await watched.send("payments", () => values, whyNot);
      if (paid.payments.find((payment) => payment.reference === values.reference)?.status !== "refund_due") return;
      showOutcome("The balance had just been settled, so the payment that you recorded must be refunded.", true);
    },
  });
}
