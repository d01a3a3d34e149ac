// The search view, which finds orders by buyer ID, payment reference or order ID.

import { apiPath, callApi, fetchOrder, fetchSale } from "./api.js";
import { badge, el, link, numeric, table } from "./dom.js";
import { formatLines, formatMoney, formatTime } from "./format.js";

/** @import { Order, Sale, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

/** @typedef {(order: Order) => Sale} SaleFinder */

const ORDER_ID = /^[a-z0-9-]+\.[\w-]{30}$/;
const REQUESTS_AT_ONCE = 4;

/**
 * @param {string} text
 * @returns {Promise<View>}
 */
export async function searchView(text) {
  const orders = await findOrders(text);
  const saleOf = await fetchSaleFinder(orders);
  const heading = el("h1", {}, `Orders for “${text}”`);
  const results = el("section", {}, ordersTable(orders, saleOf));
  return { title: "Search", nodes: [heading, results] };
}

/**
 * @param {Order[]} orders
 * @returns {Promise<SaleFinder>}
 */
async function fetchSaleFinder(orders) {
  const slugs = [...new Set(orders.map((order) => order.sale))];
  /** @type {Map<string, Sale>} */
  const bySlug = new Map();
  for (let i = 0; i < slugs.length; i += REQUESTS_AT_ONCE) {
    const sales = await Promise.all(slugs.slice(i, i + REQUESTS_AT_ONCE).map(fetchSale));
    for (const sale of sales) bySlug.set(sale.slug, sale);
  }
  return (order) => /** @type {Sale} */ (bySlug.get(order.sale));
}

/**
 * Searches for the text as a buyer ID, as a payment reference and as an order ID. The result has no duplicates.
 * @param {string} text
 * @returns {Promise<Order[]>}
 */
async function findOrders(text) {
  // Search with and without the spaces around the text. The spaces may be part of an ID, or pasted by accident.
  const trimmed = text.trim();
  const cells = text.split("\t").map((cell) => cell.trim()); // The text may be a row from a spreadsheet.
  const candidates = new Set([text, trimmed, ...cells.slice(0, 5)].filter(mayBeAnId));

  const searches = [];
  for (const candidate of candidates) {
    searches.push(findByField("buyer", candidate));
    searches.push(findByField("reference", candidate));
    if (ORDER_ID.test(candidate)) searches.push(findById(candidate));
  }

  const results = await Promise.all(searches);
  const byId = new Map(results.flat().map((order) => [order.id, order]));
  return [...byId.values()];
}

/** @param {string} text */
function mayBeAnId(text) {
  return text !== "" && !/\p{Cc}/u.test(text) && new TextEncoder().encode(text).length <= 255;
}

/**
 * @param {"buyer" | "reference"} field
 * @param {string} value
 * @returns {Promise<Order[]>}
 */
async function findByField(field, value) {
  /** @type {Schemas["Orders"]} */
  const answer = await callApi(`${apiPath("orders")}?${field}=${encodeURIComponent(value)}`);
  return answer.orders;
}

/**
 * @param {string} id
 * @returns {Promise<Order[]>} An array with the order, or an empty array if the order does not exist.
 */
async function findById(id) {
  try {
    const order = await fetchOrder(id);
    return [order];
  } catch (error) {
    const { cause } = /** @type {Error} */ (error);
    if (cause === "order_not_found") return [];
    throw error;
  }
}

/**
 * @param {Order[]} orders
 * @param {SaleFinder} saleOf
 */
function ordersTable(orders, saleOf) {
  const columns = ["Ordered at", "Status", "Sale", "Buyer", "Items", numeric("Total")];
  const rows = orders.map((order) => {
    const sale = saleOf(order);
    return [
      link(formatTime(order.created_at), "orders", order.id),
      badge(order.status),
      link(sale.title, "sales", order.sale),
      order.buyer,
      formatLines(order.lines),
      formatMoney(order.total_minor, sale),
    ];
  });
  return table(columns, rows, "No orders were found. An ID must match exactly, including upper and lower case.");
}
