// @ts-check
// Building the page. Strings only ever become text nodes, never markup.

import { formatCode, formatTime } from "./format.js";

/** @typedef {Node | string} Child */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {Child[]} nodes
 * @property {() => Promise<void>} [refresh] Brings the nodes up to date.
 */

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {boolean} [numeric]
 * @property {boolean} [wideOnly] The column is left out on a phone.
 */

/**
 * @typedef {object} Figure
 * @property {string} name
 * @property {Child} value
 * @property {string} [remark]
 */

/**
 * Creates an element.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 */
export function el(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, properties);
  element.append(...children);
  return element;
}

/**
 * Gives an element new children. Those that have not changed stay in place, so a
 * refresh does not take away the keyboard's focus or a selection.
 * @param {Element} parent
 * @param {...Child} children
 */
export function update(parent, ...children) {
  const holder = el("div", {}, ...children); // turns the strings into nodes
  const freshNodes = [...holder.childNodes];
  for (const [i, fresh] of freshNodes.entries()) {
    const old = parent.childNodes[i];
    if (old) {
      updateNode(old, fresh);
    } else {
      parent.append(fresh);
    }
  }
  while (parent.childNodes.length > freshNodes.length) {
    parent.lastChild?.remove();
  }
}

/**
 * Keeps the old node if no more than its children differ, and otherwise replaces it.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function updateNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const onlyChildrenDiffer = old instanceof Element && old.cloneNode().isEqualNode(fresh.cloneNode());
  if (onlyChildrenDiffer) {
    update(old, ...fresh.childNodes);
  } else {
    old.replaceWith(fresh);
  }
}

/**
 * @param {Column[]} columns
 * @param {Child[][]} rows
 * @param {string} ifEmpty Shown in place of a table without rows.
 */
export function table(columns, rows, ifEmpty) {
  if (rows.length === 0) return muted(ifEmpty, "p");

  const classes = columns.map(columnClass);
  const headings = columns.map((column, i) => el("th", { scope: "col", className: classes[i] }, column.heading));
  const head = el("thead", {}, el("tr", {}, ...headings));
  const body = el("tbody");
  for (const row of rows) {
    const cells = row.map((cell, i) => el("td", { className: classes[i] }, cell));
    body.append(el("tr", {}, ...cells));
  }
  return el("div", { className: "scroll" }, el("table", {}, head, body));
}

/** @param {Column} column */
function columnClass(column) {
  const names = [];
  if (column.numeric) names.push("number");
  if (column.wideOnly) names.push("wide");
  return names.join(" ");
}

/**
 * @param {import("./api.js").Step[]} steps
 * @param {string} ifEmpty
 */
export function historyTable(steps, ifEmpty) {
  const columns = [{ heading: "When" }, { heading: "What" }, { heading: "Who" }, { heading: "Detail" }];
  const rows = steps.map((step) => {
    const remarks = [step.detail, step.note].filter(Boolean);
    return [formatTime(step.at), formatCode(step.type), step.by, remarks.join(" · ")];
  });
  return table(columns, rows, ifEmpty);
}

/** @param {Figure[]} list */
export function figures(list) {
  const cards = list.map(({ name, value, remark }) => {
    const term = el("dt", {}, name);
    const description = el("dd", {}, el("b", {}, value), muted(remark ?? ""));
    return el("div", {}, term, description);
  });
  return el("dl", { className: "figures" }, ...cards);
}

/**
 * @param {string} title
 * @param {...Child} children
 */
export function section(title, ...children) {
  return el("section", {}, el("h2", {}, title), ...children);
}

/**
 * @param {string} text
 * @param {"span" | "p"} tag
 */
export function muted(text, tag = "span") {
  return el(tag, { className: "muted" }, text);
}

/**
 * @param {string} text
 * @param {...string} route The segments of a view's address.
 */
export function link(text, ...route) {
  const href = "#/" + route.map(encodeURIComponent).join("/");
  return el("a", { href }, text);
}

/** @param {string} status */
export function badge(status) {
  return el("span", { className: `badge ${status}` }, formatCode(status));
}

/** @param {string} message For the banner on top of the page. An empty one hides the banner. */
export function showTrouble(message) {
  const banner = /** @type {HTMLElement} */ (document.querySelector("#trouble"));
  update(banner, message);
  banner.hidden = !message;
}

export function clearTrouble() {
  showTrouble("");
}
