// @ts-check
// Support's views: a search, and one order.

import { call, fetchSales, path } from "./api.js";
import { badge, el, figures, historyTable, link, section, table } from "./dom.js";
import { formatCode, formatCount, formatMoney, formatTime } from "./format.js";

/** @typedef {import("./api.js").Order} Order */
/** @typedef {import("./api.js").Sale} Sale */
/** @typedef {import("./dom.js").View} View */
/** @typedef {(order: Order) => Sale} SaleFinder */

const ORDER_ID = /^[a-z0-9-]+\.[\w-]{30}$/;

/**
 * @param {string} text
 * @returns {Promise<View>}
 */
export async function searchView(text) {
  const [orders, saleOf] = await Promise.all([findOrders(text), fetchSaleFinder()]);
  const heading = el("h1", {}, `Orders for “${text}”`);
  const results = el("section", {}, ordersTable(orders, saleOf));
  return { title: "Search", nodes: [heading, results] };
}

/**
 * @param {string} id
 * @returns {Promise<View>}
 */
export async function orderView(id) {
  const [saleOf, order] = await Promise.all([fetchSaleFinder(), fetchOrder(id)]);
  const sale = saleOf(order);
  const reserved = { at: order.created_at, type: "reserved", by: "" };
  return {
    title: "Order",
    nodes: [
      el("h1", {}, "Order ", order.id),
      orderFigures(order, sale),
      section("Lines", linesTable(order.lines, sale)),
      order.metadata ? section("Metadata", metadataTable(order.metadata)) : "",
      section("Payments", paymentsTable(order.payments, sale)),
      section("History", historyTable([reserved, ...order.history], "")),
    ],
  };
}

/** @returns {Promise<SaleFinder>} */
async function fetchSaleFinder() {
  const sales = await fetchSales();
  const bySlug = new Map(sales.map((sale) => [sale.slug, sale]));
  return (order) => /** @type {Sale} */ (bySlug.get(order.sale));
}

/**
 * @param {string} id
 * @returns {Promise<Order>}
 */
function fetchOrder(id) {
  return call(path("orders", id));
}

/**
 * Looks the text up as a buyer, a payment's reference and an order's id, and returns each order once.
 * @param {string} text
 * @returns {Promise<Order[]>}
 */
async function findOrders(text) {
  // Spaces around the text may be part of an id, or may have been pasted with it.
  const trimmed = text.trim();
  const spellings = new Set([text, trimmed].filter(Boolean));

  const searches = [];
  for (const spelling of spellings) {
    searches.push(findByField("buyer", spelling));
    searches.push(findByField("reference", spelling));
  }
  if (ORDER_ID.test(trimmed)) searches.push(findById(trimmed));

  const results = await Promise.all(searches);
  const byId = new Map(results.flat().map((order) => [order.id, order]));
  return [...byId.values()];
}

/**
 * @param {"buyer" | "reference"} field
 * @param {string} value
 * @returns {Promise<Order[]>}
 */
async function findByField(field, value) {
  /** @type {{orders: Order[]}} */
  const answer = await call(`${path("orders")}?${field}=${encodeURIComponent(value)}`);
  return answer.orders;
}

/**
 * @param {string} id
 * @returns {Promise<Order[]>} The order, or none.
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
  const columns = [
    { heading: "Order" },
    { heading: "Status" },
    { heading: "Sale", wideOnly: true },
    { heading: "Buyer" },
    { heading: "Items" },
    { heading: "Total", numeric: true },
  ];
  const rows = orders.map((order) => {
    const sale = saleOf(order);
    return [
      link(formatTime(order.created_at), "orders", order.id),
      badge(order.status),
      link(sale.title, "sales", order.sale),
      order.buyer,
      order.lines.map((line) => `${line.quantity} × ${line.sku}`).join(", "),
      formatMoney(order.total_minor, sale),
    ];
  });
  return table(columns, rows, "Nothing was found. Ids are compared exactly, letter case included.");
}

/**
 * @param {Order} order
 * @param {Sale} sale
 */
function orderFigures(order, sale) {
  return figures([
    { name: "Status", value: badge(order.status), remark: statusRemark(order) },
    { name: "Buyer", value: link(order.buyer, "search", order.buyer) },
    { name: "Total", value: formatMoney(order.total_minor, sale) },
    { name: "Sale", value: link(sale.title, "sales", sale.slug) },
    ...drawFigures(order),
  ]);
}

/** @param {Order} order */
function drawFigures(order) {
  if (!order.lot) return [];
  const place = order.place ? formatCount(order.place) : "none";
  return [{ name: "Place in the draw", value: place, remark: `lot ${order.lot}, chances: ${order.chances}` }];
}

/** @param {Order} order */
function statusRemark(order) {
  if (order.status === "unpaid" && order.pay_by) return `to pay by ${formatTime(order.pay_by)}`;
  return formatCode(order.reason ?? "");
}

/**
 * @param {import("./api.js").Line[]} lines
 * @param {Sale} sale
 */
function linesTable(lines, sale) {
  const columns = [
    { heading: "SKU" },
    { heading: "Quantity", numeric: true },
    { heading: "Price", numeric: true },
    { heading: "Total", numeric: true },
  ];
  const rows = lines.map((line) => [
    line.sku,
    formatCount(line.quantity),
    formatMoney(line.price_minor, sale),
    formatMoney(line.price_minor * line.quantity, sale),
  ]);
  return table(columns, rows, "");
}

/** @param {Record<string, string>} metadata */
function metadataTable(metadata) {
  const rows = Object.entries(metadata).map(([key, text]) => [key, el("span", { className: "verbatim" }, text)]);
  return table([{ heading: "Key" }, { heading: "Value" }], rows, "");
}

/**
 * @param {import("./api.js").Payment[]} payments
 * @param {Sale} sale
 */
function paymentsTable(payments, sale) {
  const columns = [
    { heading: "Reference" },
    { heading: "Amount", numeric: true },
    { heading: "Discount", numeric: true, wideOnly: true },
    { heading: "Refunded", numeric: true, wideOnly: true },
    { heading: "Status" },
    { heading: "Reason" },
    { heading: "When", wideOnly: true },
  ];
  const rows = payments.map((payment) => [
    payment.reference,
    formatMoney(payment.amount_minor, sale),
    formatMoney(payment.discount_minor, sale),
    formatMoney(payment.refunded_minor, sale),
    badge(payment.status),
    payment.reason ?? "",
    formatTime(payment.at),
  ]);
  return table(columns, rows, "None has been reported.");
}
