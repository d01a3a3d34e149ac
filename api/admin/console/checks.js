// Two diagnostic views. The audit checks one sale's data, and the doctor checks the whole deployment.

import { call, path } from "./api.js";
import { action, badge, el, link, muted, row, table, update } from "./dom.js";
import { counted, formatTime, plainly } from "./format.js";
import { ask } from "./forms.js";

/** @import { Schemas } from "./api.js" */
/** @import { Child, View } from "./dom.js" */

/**
 * Runs a check. The pane shows "Checking…" at first, and then the result or the error.
 * @param {Element} pane
 * @param {() => Promise<Child[]>} check
 */
async function run(pane, check) {
  update(pane, muted("Checking…", "p"));
  try {
    update(pane, ...(await check()), muted(`Checked at ${formatTime(new Date().toISOString())}.`, "p"));
  } catch (error) {
    const message = plainly(/** @type {Error} */ (error).message);
    update(pane, el("p", { className: "bad" }, `The check could not be completed. ${message}`));
  }
}

/**
 * @param {string} slug
 * @param {boolean} isOperator
 * @returns {View}
 */
export function auditView(slug, isOperator) {
  const pane = el("section", { role: "status" });

  async function audit() {
    /** @type {Schemas["Audit"]} */
    const { ok, problems } = await call(path("sales", slug, "audit"), "GET", undefined, { slow: true });
    if (ok) return [el("p", {}, badge("ok"), " The orders, stock, payments and waiting list are consistent.")];
    const list = el("ul", {}, ...problems.map((problem) => el("li", {}, problem)));
    return [
      el("p", {}, badge("fail"), ` ${counted(problems.length, "problem")}:`),
      list,
      isOperator ? action("repair", "Repair") : "",
    ];
  }

  async function repair() {
    const repaired = await ask({
      title: "Repair the sale?",
      text: [
        "This rebuilds the sale's data in Redis from the database.",
        "The sale will accept no orders for a few seconds.",
      ],
      confirm: "Repair",
      submit: () => call(path("sales", slug, "repair"), "POST"),
    });
    if (repaired) await run(pane, audit);
  }

  run(pane, audit);
  const heading = row(el("h1", {}, "Audit of ", link(slug, "sales", slug)), action("again", "Check again"));
  return { title: "Audit", nodes: [heading, pane], actions: { again: () => run(pane, audit), repair } };
}

/** @returns {View} */
export function doctorView() {
  const pane = el("section", { role: "status" });

  async function examine() {
    /** @type {Schemas["Checkup"]} */
    const { findings } = await call(path("doctor"), "GET", undefined, { slow: true });
    const columns = ["Result", "Check", "Details", "What to do"];
    const rows = findings.map(({ check, level, detail, advice }) => [badge(level), check, detail, advice ?? ""]);
    return [table(columns, rows, "")];
  }

  run(pane, examine);
  const heading = row(el("h1", {}, "Doctor"), action("again", "Check again"));
  return { title: "Doctor", nodes: [heading, pane], actions: { again: () => run(pane, examine) } };
}
