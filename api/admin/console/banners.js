// The banners at the top of every page.

import { apiPath, callApi } from "./api.js";
import { updateChildren } from "./dom.js";

/** @import { Schemas } from "./api.js" */

const byId = (/** @type {string} */ id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {Schemas["Health"] | undefined} The latest result of the health check, or undefined if it is unknown. */
export let health;

/**
 * @param {HTMLElement} banner
 * @param {string} message An empty string hides the banner.
 */
function show(banner, message) {
  updateChildren(banner.querySelector("span") ?? banner, message);
  banner.hidden = !message;
}

/** Checks MySQL, Redis and the workers, and shows any trouble. */
export async function refreshHealth() {
  // If the admin listener does not respond, the page's own refresh fails too, and says so.
  health = await callApi(apiPath("health")).catch(() => undefined);
  const messages = [
    health?.redis_up === false ? "Redis is unreachable, so no sale can accept orders." : "",
    health?.mysql_up === false ? "MySQL is unreachable, so no order or payment can be recorded." : "",
    health?.workers === 0 ? "No worker is running, so new orders are not recorded, and no draw is made." : "",
  ];
  show(byId("health"), messages.filter(Boolean).join(" "));
}

/** @param {string} message Why the view cannot be loaded or refreshed, or "" if the view is up to date. */
export function showStale(message) {
  show(byId("trouble"), message);
}

/**
 * Says what became of the user's last action. The message stays until the next action, or until the user leaves the
 * page.
 * @param {string} message
 */
export function showOutcome(message, isFailure = false) {
  byId("outcome").className = isFailure ? "" : "done";
  show(byId("outcome"), message);
}

byId("outcome")
  .querySelector("button")
  ?.addEventListener("click", () => showOutcome(""));
