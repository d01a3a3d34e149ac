// @ts-check
// A sale's line and its draw.

import { action, el, muted, section, table } from "./dom.js";
import { formatCount, formatTime } from "./format.js";

/**
 * @param {import("./api.js").Sale} sale
 * @param {boolean} withButton
 * @returns {import("./dom.js").Child} Nothing for a sale without a line.
 */
export function lineSection(sale, withButton) {
  if (!sale.waiting_list) return "";
  const waiting = el("p", {}, "Waiting orders: ", el("b", {}, formatCount(sale.totals.waiting)));
  if (!sale.draw) return section("The line", waiting, muted("They are served in the order in which they joined."));

  const { commitment, secret, list_sha256: listHash } = sale.draw;
  const published = [
    ["Commitment", commitment],
    ["Secret", secret ?? "shown to nobody until the draw"],
    ["The list's SHA-256", listHash ?? "there is no list yet"],
  ];
  const rows = published.map(([name, text]) => [name, el("span", { className: "verbatim" }, text)]);
  const columns = [{ heading: "Published" }, { heading: "Value" }];
  const mayDraw = withButton && sale.draw.state === "pending" && sale.state !== "scheduled";
  const state = el("p", {}, drawState(sale.draw), " ", mayDraw ? action("drawNow", "Draw now") : "");
  return section("The line", waiting, state, table(columns, rows, ""));
}

/** @param {import("./api.js").Draw} draw */
function drawState(draw) {
  const lots = formatCount(draw.lots ?? 0);
  const time = formatTime(draw.draw_at);
  switch (draw.state) {
    case "pending":
      return `The draw is set for ${time}. Until it is made, every order waits.`;
    case "placing":
      return `Lots drawn: ${lots}. Their places are being written, and the first are being served.`;
    case "drawn":
      return `Lots drawn: ${lots}, of those who entered until ${time}.`;
    case "void":
      return "The sale was ended before its draw, so there is none.";
  }
}
