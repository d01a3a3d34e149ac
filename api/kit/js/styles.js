// The element's CSS. A page can customise it with the --doorbuster-* custom properties and with ::part().

import { createNode } from "./dom.js";

const STYLES = `
:host {
  --accent: var(--doorbuster-accent, #1d55d3);
  --on-accent: var(--doorbuster-on-accent, #fff);
  --line: rgb(128 128 128 / 40%);
  --radius: var(--doorbuster-radius, 12px);
  display: block;
  box-sizing: border-box;
  max-width: 30rem;
  padding: min(4vw, 1.5rem);
  border: 1px solid var(--line);
  border-radius: var(--radius);
  background: var(--doorbuster-background, Canvas);
  color: var(--doorbuster-text, CanvasText);
  font: 1rem/1.45 var(--doorbuster-font, system-ui, sans-serif);
  overflow-wrap: anywhere;
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
.stack { display: grid; gap: 0.75rem; grid-template-columns: minmax(0, 1fr); }
h2, h3, p, ul, fieldset { margin: 0; padding: 0; border: 0; min-width: 0; }
h2 { font-size: 1.5rem; line-height: 1.2; }
h3 { font-size: 1.25rem; scroll-margin: 4rem; }
h3:focus-visible { outline: none; }
legend { padding: 0; margin-bottom: 0.5rem; font-weight: 600; }
small, .quiet { font-size: 0.875rem; opacity: 0.75; }
small { display: block; }
a { color: inherit; }
:focus-visible { outline: 2px solid currentColor; outline-offset: 2px; }

[part~="clock"], [part~="deadline"] { font-weight: 600; font-variant-numeric: tabular-nums; }
[part~="deadline"] { font-size: 1.125rem; }
[part~="alert"], [part~="trouble"] {
  padding: 0.6rem 0.8rem;
  border-radius: calc(var(--radius) / 2);
  background: rgb(232 155 0 / 22%);
  white-space: pre-line;
}
[role="alert"]:empty, [role="status"]:empty { position: absolute; padding: 0; }

[part~="picture"] { width: 100%; aspect-ratio: 4 / 3; object-fit: contain; border-radius: calc(var(--radius) / 1.5); }
[part~="item-picture"] { flex: none; width: 3rem; height: 3rem; object-fit: contain; }
[part~="description"] { white-space: pre-line; }
.prices { text-align: end; }

[part~="items"] { gap: 0.5rem; }
[part~="item"], .row { display: flex; flex-wrap: wrap; align-items: center; gap: 0.25rem min(0.75rem, 3vw); }
.row > :first-child, .item-text { flex: 1 1 6.5rem; min-width: 0; }
.item-text { display: flex; flex-wrap: wrap; align-items: center; gap: 0 0.75rem; }
.item-text > :first-child { flex: 1 1 7rem; min-width: 0; }
[part~="item"] {
  min-height: 3rem;
  padding: 0.5rem min(0.75rem, 3vw);
  border: 1px solid var(--line);
  border-radius: calc(var(--radius) / 1.5);
  cursor: pointer;
}
[part~="item"]:has(:checked) { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
[part~="item"]:has(:disabled) { opacity: 0.6; cursor: default; }
[part~="price"], .amount { white-space: nowrap; font-variant-numeric: tabular-nums; }
[part~="total"] { font-weight: 600; }

[part~="footer"] { scroll-margin: 1rem; }

input { font: inherit; color: inherit; accent-color: var(--accent); }
input[type="radio"] { flex: none; width: 1.2rem; height: 1.2rem; margin: 0; }
input:not([type="radio"]) {
  min-height: 2.75rem;
  padding: 0 0.5rem;
  border: 1px solid #808080;
  border-radius: calc(var(--radius) / 2);
  background: none;
}
input[type="number"] { flex: none; width: 4.25rem; }
[part~="button"] {
  display: block;
  min-height: 3rem;
  padding: 0.7rem 1rem;
  border: 1px solid var(--line);
  border-radius: calc(var(--radius) / 1.5);
  background: none;
  color: inherit;
  font: inherit;
  text-align: center;
  text-decoration: none;
  cursor: pointer;
}
[part~="primary"] { background: var(--accent); color: var(--on-accent); border-color: transparent; font-weight: 600; }
[aria-disabled="true"] { opacity: 0.5; cursor: default; }

.pair { display: grid; gap: 0.75rem; grid-template-columns: repeat(2, minmax(0, 1fr)); }
.pair > * { min-height: 2.75rem; padding: 0.4rem 0.5rem; font-size: 0.875rem; }
.danger { border-color: #d93025; font-weight: 600; }
.guarded { visibility: hidden; }

[part~="order"] { --tone: var(--accent); scroll-margin: 1rem; }
[part~="others"] > * { padding-top: 0.75rem; border-top: 1px solid var(--line); }
[part~="others"] h3 { font-size: 1.05rem; }
[part~="story"] {
  position: relative;
  gap: 0.25rem;
  padding: 0.9rem min(1rem, 4vw);
  border-left: 4px solid var(--tone);
  border-radius: calc(var(--radius) / 2);
  overflow: hidden;
}
[part~="story"]::before {
  content: "";
  position: absolute;
  inset: 0;
  background: var(--tone);
  opacity: 0.12;
  pointer-events: none;
}
[part~="result"] { font-size: 1.4rem; font-weight: 700; line-height: 1.2; }
[part~="result"]:not([hidden]) + h3 { font-size: 1rem; }
[part~="money"] { font-weight: 600; }
[part~="lot"] { gap: 0.25rem; }
[data-state="confirmed"] { --tone: #16873f; }
[data-state="unpaid"] { --tone: #c77700; }
[data-state="expired"], [data-state="cancelled"], [data-state="failed"], [data-state="notServed"] { --tone: #6b7280; }
`;

/** @param {ShadowRoot} root */
export function adoptStyles(root) {
  // A page's Content Security Policy may forbid <style> elements, but Safari can adopt sheets only since version 16.4.
  if (!root.adoptedStyleSheets) return root.append(createNode("style", {}, STYLES));
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(STYLES);
  root.adoptedStyleSheets = [sheet];
}
