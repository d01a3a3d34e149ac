// The section of the sale view that shows the waiting list and the draw.

import { actionButton, el, link, muted, section, table } from "./dom.js";
import { formatCount, formatTime } from "./format.js";
import { isOver } from "./sale-list.js";

/** @import { Sale, Schemas } from "./api.js" */
/** @import { Child } from "./dom.js" */

/**
 * @param {Sale} sale
 * @param {boolean} withButton
 * @returns {Child} An empty string if the sale has no waiting list.
 */
export function waitlistSection(sale, withButton) {
  if (!sale.waiting_list) return "";
  const count = link(formatCount(sale.totals.waiting), "sales", sale.slug, "orders", "waiting");
  const waiting = el("p", {}, "Waiting orders: ", el("b", {}, count));
  const rule = isOver(sale)
    ? "The sale has ended, so nobody gets units any more."
    : "Free units go to the oldest waiting order.";
  if (!sale.draw) return section("Waiting list", waiting, muted(rule));

  const { commitment, secret, list_sha256: listHash } = sale.draw;
  const published = [
    ["Commitment", commitment],
    ["Secret", secret ?? "hidden until the draw"],
    ["SHA-256 of the list of lots", listHash ?? "available after the draw"],
  ];
  const rows = published.map(([name, text]) => [name, el("span", { className: "verbatim" }, text)]);
  const columns = ["Public draw data", "Value"];
  const mayDraw = withButton && sale.draw.state === "pending" && sale.state !== "scheduled";
  const state = el("p", {}, drawStatusText(sale.draw), " ", mayDraw ? actionButton("drawNow", "Draw now") : "");
  const advice = link("What to announce, and when", "sales", sale.slug, "publish");
  return section("Waiting list", waiting, state, table(columns, rows, ""), sale.draw.state === "void" ? "" : advice);
}

/** @param {Schemas["DrawState"]} draw */
function drawStatusText(draw) {
  const lots = formatCount(draw.lots ?? 0);
  const time = formatTime(draw.draw_at);
  switch (draw.state) {
    case "pending":
      return `The draw is scheduled for ${time}. All orders stay on the waiting list until then.`;
    case "placing":
      return `Buyers in the draw: ${lots}. Their places are being saved, and the first winners are getting units.`;
    case "drawn":
      return `Buyers in the draw: ${lots}. Buyers could enter until ${time}.`;
    case "void":
      return "There was no draw, because the sale was ended before the time of the draw.";
  }
}
