// The warning about a sale whose webhook is stuck, and the dialog that skips a refused event.

import { apiPath, callApi } from "./api.js";
import { showOutcome } from "./banners.js";
import { actionButton, el } from "./dom.js";
import { pluralize } from "./format.js";
import { openDialog } from "./forms.js";

/** @import { Sale } from "./api.js" */

/**
 * @param {Sale} sale
 * @param {boolean} isOperator
 */
export function webhookAlarm({ webhook }, isOperator) {
  if (!webhook?.last_error) return "";
  // The time is rounded to minutes, so that a screen reader does not repeat the warning after every refresh.
  const wait =
    webhook.lag_seconds < 60 ? "less than a minute" : pluralize(Math.floor(webhook.lag_seconds / 60), "minute");
  const text =
    `Your backend has not accepted this sale's events for ${wait}. ` +
    `The last error was: ${webhook.last_error}. Doorbuster keeps trying, and no event is lost. `;
  const id = webhook.refused_event;
  return el("p", { className: "alarm" }, text, id && isOperator ? actionButton("skipEvent", "Skip one event", id) : "");
}

/**
 * @param {string} slug
 * @param {string} id
 */
export function askToSkipEvent(slug, id) {
  return openDialog({
    title: "Skip this event?",
    text: [
      `The webhook will never send the event ${id}. The event stays in the event feeds.`,
      "Skip an event only if your backend refuses this one event. If your backend is down, wait until it is back.",
    ],
    confirm: "Skip the event",
    irreversible: true,
    submit: async () => {
      await callApi(apiPath("sales", slug, "webhook", "skip"), "POST", { event_id: id });
      showOutcome(`The event ${id} was skipped.`);
    },
  });
}
