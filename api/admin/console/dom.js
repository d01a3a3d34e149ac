// Helpers that build the page's elements. To prevent XSS, the helpers insert strings as text and never as HTML.

import { formatCode } from "./format.js";

/** @typedef {Node | string} Child */

/**
 * Maps the name of each button to the function that runs when the user clicks that button.
 * @typedef {Record<string, (value: string) => unknown>} Actions
 */

/**
 * @typedef {object} View
 * @property {string} title
 * @property {Child[]} nodes
 * @property {(afterAction?: boolean) => Promise<void>} [refresh] Reloads the view's data and updates its nodes.
 * @property {Actions} [actions]
 * @property {() => boolean} [hasDraft] Whether the view contains input that the user has not saved yet.
 */

/**
 * Describes a table column. The value is either the column's heading, or an object with the heading and a CSS class.
 * @typedef {string | {heading: string, className: string}} Column
 */

/**
 * @typedef {object} Stat
 * @property {string} name
 * @property {Child} value
 * @property {Child} [remark]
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
 * Replaces an element's children, but keeps the existing nodes that have not changed. This way, a refresh does not lose
 * the keyboard focus or the selected text.
 * @param {Element} parent
 * @param {...Child} children
 */
export function updateChildren(parent, ...children) {
  const container = el("div", {}, ...children); // This converts the strings into text nodes.
  const freshNodes = [...container.childNodes];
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
 * Updates the node `old` to match the node `fresh`. If possible, `old` stays and gets the attributes and children of
 * `fresh`. For example, a "Pause" button keeps the keyboard focus when it becomes a "Resume" button. But a button for
 * one item or order never becomes the button for another.
 * @param {ChildNode} old
 * @param {ChildNode} fresh
 */
function updateNode(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  const isSameKind = old instanceof Element && fresh instanceof Element && old.tagName === fresh.tagName;
  if (!isSameKind || old.getAttribute("value") !== fresh.getAttribute("value")) return old.replaceWith(fresh);
  for (const name of old.getAttributeNames()) {
    if (!fresh.hasAttribute(name) && name !== "open") old.removeAttribute(name);
  }
  for (const { name, value } of fresh.attributes) {
    if (old.getAttribute(name) !== value) old.setAttribute(name, value);
  }
  updateChildren(old, ...fresh.childNodes);
}

/**
 * Describes a table column of numbers, which are aligned right.
 * @param {string} heading
 * @returns {Column}
 */
export function numeric(heading) {
  return { heading, className: "number" };
}

/**
 * @param {Column[]} columns
 * @param {Child[][]} rows
 * @param {string} ifEmpty The text to show instead of the table when there are no rows.
 */
export function table(columns, rows, ifEmpty) {
  if (rows.length === 0) return muted(ifEmpty, "p");

  const specs = columns.map((column) => (typeof column === "string" ? { heading: column, className: "" } : column));
  const headings = specs.map(({ heading, className }) => el("th", { scope: "col", className }, heading));
  const head = el("thead", {}, el("tr", {}, ...headings));
  const body = el("tbody");
  for (const contents of rows) {
    const cells = contents.map((cell, i) => el("td", { className: specs[i].className }, cell));
    // In a narrow space, each cell shows its column's heading. The CSS reads that heading from `data-heading`.
    for (const [i, cell] of cells.entries()) {
      cell.dataset.heading = specs[i].heading;
      if (/\S{20}/.test(cell.textContent) && !cell.querySelector("button")) cell.classList.add("long");
    }
    body.append(el("tr", {}, ...cells));
  }
  const container = el("div", { className: "table" }, el("table", {}, head, body));
  container.style.setProperty("--columns", String(columns.length));
  return container;
}

/** @param {Stat[]} list */
export function statCards(list) {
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
 * @param {Child} text
 * @param {"span" | "p"} tag
 */
export function muted(text, tag = "span") {
  return el(tag, { className: "muted" }, text);
}

/**
 * @param {string} text
 * @param {...string} route The path segments of the view to link to, such as "sales" and "kicks".
 */
export function link(text, ...route) {
  return el("a", { href: routeToHash(route) }, text);
}

/**
 * Creates a link that looks like a button.
 * @param {string} text
 * @param {...string} route
 */
export function buttonLink(text, ...route) {
  return Object.assign(link(text, ...route), { className: "button" });
}

/** @param {...string} route */
export function navigate(...route) {
  location.hash = routeToHash(route);
}

/** @param {string[]} route */
export function routeToHash(route) {
  return "#/" + route.map(encodeURIComponent).join("/");
}

/**
 * Creates a button that runs the current view's action with the given `name`. One listener in main.js handles the
 * clicks on all such buttons. The button has no click handler of its own, because a refresh of the view keeps the old
 * button if its HTML is unchanged. That button would keep its old handler, which could use outdated data.
 * @param {string} name
 * @param {string} text
 * @param {string} value The argument that is passed to the action, such as a SKU.
 */
export function actionButton(name, text, value = "", className = "") {
  const ariaLabel = value ? `${text}: ${value}` : null;
  return el("button", { type: "button", name, value, className, ariaLabel }, text);
}

/** @param {...Child} children The first child is aligned left, and the other children are aligned right. */
export function row(...children) {
  return el("div", { className: "row" }, ...children);
}

/** @param {string} status */
export function badge(status, text = formatCode(status)) {
  return el("span", { className: `badge ${status}` }, text);
}
