// @ts-check
// Support's views: a search, and one order.

import { call, path, sales } from "./api.js";
import { badge, el, figures, history, link, money, section, table, when, words } from "./dom.js";

/** @typedef {import("./api.js").Order} Order */

/** @returns {Promise<(order: Order) => import("./api.js").Sale>} */
async function saleFinder() {
  const bySlug = new Map((await sales()).map((sale) => [sale.slug, sale]));
  return (order) => /** @type {import("./api.js").Sale} */ (bySlug.get(order.sale));
}

/** @param {string} text @returns {Promise<import("./dom.js").View>} */
export async function searchView(text) {
  const trimmed = text.trim();
  /** @type {Promise<Order[]>[]} */
  const searches = [...new Set([text, trimmed])].filter(Boolean).flatMap((spelling) => ["buyer", "reference"].map((field) =>
    call(`${path("orders")}?${field}=${encodeURIComponent(spelling)}`).then((found) => found.orders)));
  if (/^[a-z0-9-]+\.[\w-]{30}$/.test(trimmed)) {
    searches.push(call(path("orders", trimmed)).then((order) => [order], (error) => error.message.includes("no such") ? [] : Promise.reject(error)));
  }
  const [saleOf, ...results] = await Promise.all([saleFinder(), ...searches]);
  const orders = [...new Map(results.flat().map((order) => [order.id, order])).values()];
  return {
    title: "Search",
    node: [el("h1", {}, `Orders for “${text}”`), el("section", {}, table(["Order", "Status", "~Sale", "Buyer", "Item", "#Total"], orders.map((order) => [
      link(when(order.created_at), "orders", order.id), badge(order.status), link(saleOf(order).title, "sales", order.sale),
      order.buyer, `${order.quantity} × ${order.sku}`, money(order.total_minor, saleOf(order)),
    ]), "Nothing was found. Ids are compared exactly, letter case included."))],
  };
}

/** @param {string} id @returns {Promise<import("./dom.js").View>} */
export async function orderView(id) {
  const [saleOf, order] = await Promise.all([saleFinder(), /** @type {Promise<Order>} */ (call(path("orders", id)))]);
  const sale = saleOf(order);
  return {
    title: "Order",
    node: [
      el("h1", {}, "Order ", order.id),
      figures([
        ["Status", badge(order.status), order.status === "unpaid" && order.pay_by ? `to pay by ${when(order.pay_by)}` : words(order.reason ?? "")],
        ["Buyer", link(order.buyer, "search", order.buyer)],
        ["Item", `${order.quantity} × ${order.sku}`, money(order.total_minor, sale)],
        ["Sale", link(sale.title, "sales", sale.slug)],
      ]),
      section("Payments", table(["Reference", "#Amount", "Status", "Reason", "~When"], order.payments.map((payment) => [
        payment.reference, money(payment.amount_minor, sale), badge(payment.status), payment.reason ?? "", when(payment.at),
      ]), "None has been reported.")),
      section("History", history([{ at: order.created_at, type: "reserved", by: "" }, ...order.history], "")),
    ],
  };
}
