// @ts-check
// Building the page. Strings only ever become text nodes, never markup.

import { formatCode } from "./format.js";

/** @typedef {Node | string} Child */
/** @typedef {Record<string, (value: string) => unknown>} Actions What buttons do, by their names. */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {Child[]} nodes
 * @property {(afterAction?: boolean) => Promise<void>} [refresh] Brings the nodes up to date.
 * @property {Actions} [actions]
 */

/**
 * @typedef {object} Column
 * @property {string} heading
 * @property {boolean} [numeric]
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

  const classes = columns.map((column) => (column.numeric ? "number" : ""));
  const headings = columns.map((column, i) => el("th", { scope: "col", className: classes[i] }, column.heading));
  const head = el("thead", {}, el("tr", {}, ...headings));
  const body = el("tbody");
  for (const contents of rows) {
    const cells = contents.map((cell, i) => el("td", { className: classes[i] }, cell));
    for (const [i, cell] of cells.entries()) cell.dataset.heading = columns[i].heading; // for a phone
    body.append(el("tr", {}, ...cells));
  }
  return el("div", { className: "scroll" }, el("table", {}, head, body));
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
  return el("a", { href: hashOf(route) }, text);
}

/** @param {...string} route */
export function go(...route) {
  location.hash = hashOf(route);
}

/** @param {string[]} route */
function hashOf(route) {
  return "#/" + route.map(encodeURIComponent).join("/");
}

/**
 * Creates a button for one of the view's actions. It has no handler of its own, since a refresh may keep an old
 * button in place of a new one.
 * @param {string} name
 * @param {string} text
 * @param {string} value What it is about, such as a SKU.
 */
export function action(name, text, value = "", className = "") {
  const ariaLabel = value ? `${text}: ${value}` : null;
  return el("button", { type: "button", name, value, className, ariaLabel }, text);
}

/** @param {...Child} children The first stays at the left, and the others go to the right. */
export function row(...children) {
  return el("div", { className: "row" }, ...children);
}

/** @param {string} status */
export function badge(status) {
  return el("span", { className: `badge ${status}` }, formatCode(status));
}
