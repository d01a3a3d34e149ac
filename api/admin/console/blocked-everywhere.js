// The list of the buyers who are blocked in all sales, and the dialogs that change the list.

import { apiPath, callApi } from "./api.js";
import { showOutcome } from "./banners.js";
import { blockEach } from "./buyers.js";
import { actionButton, el, link, muted, row, table, updateChildren } from "./dom.js";
import { ValidationError, listField } from "./fields.js";
import { formatIds, pluralize } from "./format.js";
import { openDialog } from "./forms.js";

/** @import { Schemas } from "./api.js" */
/** @import { View } from "./dom.js" */

/**
 * @param {boolean} isOperator
 * @returns {Promise<View>}
 */
export async function blockedView(isOperator) {
  const pane = el("section");
  /** @type {string[]} The cursor of each page after the first. */
  const cursors = [];
  let next = "";

  async function refresh() {
    const after = cursors.at(-1);
    /** @type {Schemas["Blocked"]} */
    const page = await callApi(`${apiPath("blocked")}?after=${after ?? ""}`);
    if (after !== cursors.at(-1)) return;
    next = page.next ?? "";
    const rows = page.buyers.map((buyer) => [
      link(buyer, "search", buyer),
      isOperator ? actionButton("unblock", "Unblock", buyer) : "",
    ]);
    const buttons = [after ? actionButton("back", "Previous page") : "", next ? actionButton("on", "Next page") : ""];
    const buyers = table(["Buyer", "Actions"], rows, "No buyers are blocked in all sales.");
    updateChildren(pane, buyers, el("div", { className: "buttons" }, ...buttons));
  }

  await refresh();
  const title = "Blocked in all sales";
  const heading = row(el("h1", {}, title), isOperator ? actionButton("block", "Block buyers", "", "primary") : "");
  return {
    title,
    nodes: [heading, muted("To block a buyer in only one sale, open that sale.", "p"), pane],
    refresh,
    actions: {
      block: askWhomToBlockEverywhere,
      unblock: unblockEverywhere,
      on: () => next && next !== cursors.at(-1) && cursors.push(next),
      back: () => cursors.pop(),
    },
  };
}

function askWhomToBlockEverywhere() {
  const hint = "Put each ID on its own line. An ID must match exactly, including upper and lower case.";
  return openDialog({
    title: "Block buyers in all sales",
    fields: [listField("buyers", [], { label: "Buyer IDs", hint, multiline: true, optional: false })],
    confirm: "Continue",
    submit: async ({ buyers }) => {
      if (!(await askToBlockEverywhere([...new Set(/** @type {string[]} */ (buyers))]))) throw new ValidationError();
    },
  });
}

/** @param {string[]} buyers */
export function askToBlockEverywhere(buyers) {
  return openDialog({
    title: `Block ${pluralize(buyers.length, "buyer")} in all sales?`,
    text: [
      formatIds(buyers),
      "A blocked buyer cannot order in any present or future sale, and gets no units from a waiting list.",
      "Blocking does not cancel any order.",
    ],
    confirm: "Block in all sales",
    submit: async () => {
      await blockEach(buyers, "blocked");
      showOutcome(`Blocked in all sales: ${formatIds(buyers)}.`);
    },
  });
}

/** @param {string} buyer */
export async function unblockEverywhere(buyer) {
  await callApi(apiPath("blocked", buyer), "DELETE");
  showOutcome(`No longer blocked in all sales: ${formatIds([buyer])}.`);
}
