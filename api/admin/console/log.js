// The change log, which shows who changed what in a sale or in an order.

import { call, fetchSale, path } from "./api.js";
import { action, el, link, table, update } from "./dom.js";
import { LABELS, formatCode, formatTime } from "./format.js";
import { wordSetting } from "./settings.js";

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
    const asked = next;
    /** @type {Schemas["Log"]} */
    const page = await call(path("sales", slug, "log") + (next ? `?before=${next}` : ""));
    if (next !== asked) return; // An earlier click has already added this page.
    steps.push(...page.log);
    next = page.next;
    update(pane, historyTable(steps, sale), next ? action("earlier", "Show earlier changes") : "");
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
    const note = listsSettings ? wordChanges(step.note ?? "", currency) : step.note;
    return [formatTime(step.at), formatCode(step.type), step.by, [step.detail, note].filter(Boolean).join(" · ")];
  });
  return table(columns, rows, "No changes yet.");
}

/**
 * @param {string} note Such as "price_minor: 1290 → 12900; paused: false → true".
 * @param {Currency} currency
 */
function wordChanges(note, currency) {
  return note.replace(/(?<=^|; )(\w+): (.*?) → (.*?)(?=; \w+: |$)/g, (whole, name, before, after) => {
    if (!Object.hasOwn(LABELS, name)) return whole;
    return `${LABELS[name]}: ${wordSetting(name, before, currency)} → ${wordSetting(name, after, currency)}`;
  });
}
