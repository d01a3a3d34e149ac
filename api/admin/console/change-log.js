// The change log, which shows who changed what in a sale or in an order.

import { apiPath, callApi, fetchSale } from "./api.js";
import { actionButton, el, link, table, updateChildren } from "./dom.js";
import { LABELS, formatCode, formatTime } from "./format.js";
import { formatSetting } from "./settings-fields.js";

/** @import { Currency, Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

/**
 * @param {string} slug
 * @returns {Promise<View>}
 */
export async function logView(slug) {
  const sale = await fetchSale(slug);
  const pane = el("section");
  /** @type {Schemas["Step"][]} */
  const steps = [];
  /** @type {number | undefined} */
  let next;

  async function earlier() {
    const requestedPage = next;
    /** @type {Schemas["Log"]} */
    const page = await callApi(apiPath("sales", slug, "log") + (next ? `?before=${next}` : ""));
    if (next !== requestedPage) return; // The user clicked twice, and this page of the log is already shown.
    steps.push(...page.log);
    next = page.next;
    updateChildren(pane, historyTable(steps, sale), next ? actionButton("earlier", "Show earlier changes") : "");
  }

  await earlier();
  const heading = el("h1", {}, "Changes to ", link(sale.title, "sales", slug));
  return { title: "Changes", nodes: [heading, pane], actions: { earlier } };
}

/**
 * @param {Schemas["Step"][]} steps
 * @param {Currency} currency
 */
export function historyTable(steps, currency) {
  const columns = ["When", "What", "Who", "Detail"];
  const rows = steps.map((step) => {
    const listsSettings = step.type === "sale.changed" || step.type === "item.changed";
    const note = listsSettings ? formatChanges(step.note ?? "", currency) : step.note;
    return [formatTime(step.at), formatCode(step.type), step.by, [step.detail, note].filter(Boolean).join(" · ")];
  });
  return table(columns, rows, "No changes yet.");
}

/**
 * @param {string} note Such as "price_minor: 1290 → 12900; paused: false → true".
 * @param {Currency} currency
 */
function formatChanges(note, currency) {
  return note.replace(/(?<=^|; )(\w+): (.*?) → (.*?)(?=; \w+: |$)/g, (whole, name, before, after) => {
    if (!Object.hasOwn(LABELS, name)) return whole;
    return `${LABELS[name]}: ${formatSetting(name, before, currency)} → ${formatSetting(name, after, currency)}`;
  });
}
