// @ts-check
// Building the page. Strings only ever become text nodes, never markup.

/** @typedef {Node | string} Child */
/** @typedef {{node: Child[], title: string, refresh?: () => Promise<void>}} View */

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...Child} children
 */
export function el(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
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
  const fresh = [...el("div", {}, ...children).childNodes];
  fresh.forEach((node, i) => {
    const old = parent.childNodes[i];
    if (!old) parent.append(node);
    else if (old.isEqualNode(node)) return;
    else if (old instanceof Element && old.cloneNode().isEqualNode(node.cloneNode())) update(old, ...node.childNodes);
    else old.replaceWith(node);
  });
  while (parent.childNodes.length > fresh.length) parent.lastChild?.remove();
}

/**
 * A heading's first marks are for its column: # holds numbers, and ~ is left out on a phone.
 * @param {string[]} headings
 * @param {Child[][]} rows
 * @param {string} ifEmpty
 */
export function table(headings, rows, ifEmpty) {
  if (rows.length === 0) return muted(ifEmpty, "p");
  const classes = headings.map((heading) => `${heading.includes("#") ? "number" : ""} ${heading.includes("~") ? "wide" : ""}`);
  return el("div", { className: "scroll" }, el("table", {},
    el("thead", {}, el("tr", {}, ...headings.map((heading, i) => el("th", { scope: "col", className: classes[i] }, heading.replace(/^[#~]+/, ""))))),
    el("tbody", {}, ...rows.map((row) => el("tr", {}, ...row.map((cell, i) => el("td", { className: classes[i] }, cell)))))));
}

/** @param {[string, Child, string?][]} list Each has a name, a value and perhaps a remark. */
export const figures = (list) => el("dl", { className: "figures" },
  ...list.map(([name, value, remark]) => el("div", {}, el("dt", {}, name), el("dd", {}, el("b", {}, value), muted(remark ?? "")))));

/** @param {string} title @param {...Child} children */
export const section = (title, ...children) => el("section", {}, el("h2", {}, title), ...children);

/** @param {string} text @param {"span" | "p"} tag */
export const muted = (text, tag = "span") => el(tag, { className: "muted" }, text);

/** @param {string} text @param {...string} route */
export const link = (text, ...route) => el("a", { href: "#/" + route.map(encodeURIComponent).join("/") }, text);

/** @param {string} status */
export const badge = (status) => el("span", { className: `badge ${status}` }, words(status));

/** @param {string} code */
export const words = (code) => code.replace(/[_.]/g, " ");

/** @param {number} n */
export const count = (n) => n.toLocaleString("en");

/** @param {string} time */
export const when = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "long" });

/** @param {import("./api.js").Minor} minor @param {import("./api.js").Sale} sale */
export function money(minor, sale) {
  const digits = String(minor).padStart(sale.currency_decimals + 1, "0");
  const cut = digits.length - sale.currency_decimals;
  return `${BigInt(digits.slice(0, cut)).toLocaleString("en")}${sale.currency_decimals ? "." : ""}${digits.slice(cut)} ${sale.currency}`;
}

/** @param {import("./api.js").Step[]} steps @param {string} ifEmpty */
export const history = (steps, ifEmpty) => table(["When", "What", "Who", "Detail"],
  steps.map((step) => [when(step.at), words(step.type), step.by, [step.detail, step.note].filter(Boolean).join(" · ")]), ifEmpty);

/** @param {string} message An empty one clears it. */
export function complain(message) {
  const banner = /** @type {HTMLElement} */ (document.querySelector("#trouble"));
  update(banner, message);
  banner.hidden = !message;
}
