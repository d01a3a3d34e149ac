// Two diagnostic views. The Audit page checks one sale's data, and the Doctor page checks the whole deployment.

import { apiPath, callApi } from "./api.js";
import { actionButton, badge, el, link, muted, row, table, updateChildren } from "./dom.js";
import { formatErrorMessage, formatTime, pluralize } from "./format.js";
import { openDialog } from "./forms.js";

/** @import { Schemas } from "./api.js" */
/** @import { Child, View } from "./dom.js" */

/**
 * Runs a check. The pane shows "Checking…" at first, and then the result or the error.
 * @param {Element} pane
 * @param {() => Promise<Child[]>} check
 */
async function runCheck(pane, check) {
  updateChildren(pane, muted("Checking…", "p"));
  try {
    updateChildren(pane, ...(await check()), muted(`Checked at ${formatTime(new Date().toISOString())}.`, "p"));
  } catch (error) {
    const message = formatErrorMessage(/** @type {Error} */ (error).message);
    updateChildren(pane, el("p", { className: "bad" }, `The check could not be completed. ${message}`));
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
    const { ok, problems } = await callApi(apiPath("sales", slug, "audit"), "GET", undefined, { slow: true });
    if (ok) return [el("p", {}, badge("ok"), " The orders, stock, payments and waiting list are consistent.")];
    const list = el("ul", {}, ...problems.map((problem) => el("li", {}, problem)));
    return [
      el("p", {}, badge("fail"), ` ${pluralize(problems.length, "problem")}:`),
      list,
      isOperator ? actionButton("repair", "Repair") : "",
    ];
  }

  async function repair() {
    const repaired = await openDialog({
      title: "Repair the sale?",
      text: [
        "This rebuilds the sale's data in Redis from the database.",
        "The sale will accept no orders for a few seconds.",
      ],
      confirm: "Repair",
      submit: () => callApi(apiPath("sales", slug, "repair"), "POST"),
    });
    if (repaired) await runCheck(pane, audit);
  }

  runCheck(pane, audit);
  const heading = row(el("h1", {}, "Audit of ", link(slug, "sales", slug)), actionButton("again", "Check again"));
  return { title: "Audit", nodes: [heading, pane], actions: { again: () => runCheck(pane, audit), repair } };
}

/** @returns {View} */
export function doctorView() {
  const pane = el("section", { role: "status" });

  async function loadFindings() {
    /** @type {Schemas["Checkup"]} */
    const { findings } = await callApi(apiPath("doctor"), "GET", undefined, { slow: true });
    const columns = ["Result", "Check", "Details", "What to do"];
    const rows = findings.map(({ check, level, detail, advice }) => [badge(level), check, detail, advice ?? ""]);
    return [table(columns, rows, "")];
  }

  runCheck(pane, loadFindings);
  const heading = row(el("h1", {}, "Doctor"), actionButton("again", "Check again"));
  return { title: "Doctor", nodes: [heading, pane], actions: { again: () => runCheck(pane, loadFindings) } };
}
