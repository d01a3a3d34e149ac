// A sale's activity: the chart of orders per second, and the table of refused orders.

import { el, muted, numeric, row, table } from "./dom.js";
import { formatCode, formatCount, formatTime, pluralize } from "./format.js";

/** @import { Schemas } from "./api.js" */

/** @param {Schemas["Activity"]} activity */
export function ordersChart({ from, orders }) {
  /** @param {number} second */
  function timeAt(second) {
    return new Date(Date.parse(from) + 1000 * second).toLocaleTimeString();
  }

  const peak = Math.max(...orders);
  const total = orders.reduce((sum, count) => sum + count);
  const summary = `${pluralize(total, "order")} in two minutes, with a peak of ${formatCount(peak)} per second`;

  const bars = orders.map((count, second) => {
    const bar = el("div", { title: `${timeAt(second)}: ${formatCount(count)}` });
    bar.style.height = count ? `max(2px, ${(100 * count) / peak}%)` : "0";
    return bar;
  });
  const plot = el("div", { className: "plot", role: "img", ariaLabel: summary }, ...bars);
  const axis = row(muted(formatTime(from)), muted(timeAt(orders.length - 1)));
  return [muted(summary), plot, axis];
}

/** @param {Schemas["Activity"]} activity */
export function refusalsTable(activity) {
  if (activity.refusals_unknown) return muted("Unknown, because Redis is unreachable.", "p");
  const refusals = Object.entries(activity.refusals).map(([code, count]) => ({ code, count }));
  refusals.sort((a, b) => b.count - a.count);
  const columns = ["Reason", numeric("Orders")];
  const rows = refusals.map(({ code, count }) => [formatCode(code), formatCount(count)]);
  return table(columns, rows, "No orders have been refused.");
}
