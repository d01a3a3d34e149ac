// The element's CSS. A page can customise it with the --doorbuster-* custom properties and with ::part().

export const STYLES = `
:host {
  --accent: var(--doorbuster-accent, #1d55d3);
  --on-accent: var(--doorbuster-on-accent, #fff);
  --line: color-mix(in srgb, currentColor 22%, transparent);
  --radius: var(--doorbuster-radius, 12px);
  display: block;
  box-sizing: border-box;
  max-width: 30rem;
  padding: clamp(1rem, 4vw, 1.5rem);
  border: 1px solid var(--line);
  border-radius: var(--radius);
  background: var(--doorbuster-background, #fff);
  color: var(--doorbuster-text, #171a21);
  font: 1rem/1.45 var(--doorbuster-font, system-ui, sans-serif);
  overflow-wrap: anywhere;
}
* { box-sizing: border-box; }
[hidden] { display: none !important; }
.stack { display: grid; gap: 0.75rem; grid-template-columns: minmax(0, 1fr); }
h2, h3, p, ul, fieldset { margin: 0; padding: 0; border: 0; min-width: 0; }
h2 { font-size: 1.5rem; line-height: 1.2; }
h3 { font-size: 1.25rem; }
h3:focus-visible { outline: none; }
legend { padding: 0; margin-bottom: 0.5rem; font-weight: 600; }
small, .quiet { font-size: 0.875rem; opacity: 0.75; }
small { display: block; }
a { color: inherit; }
:focus-visible { outline: 2px solid var(--accent); outline-offset: 2px; }

[part~="clock"], [part~="deadline"] { font-weight: 600; font-variant-numeric: tabular-nums; }
[part~="deadline"] { font-size: 1.125rem; }
[part~="alert"], [part~="trouble"] {
  padding: 0.6rem 0.8rem;
  border-radius: calc(var(--radius) / 2);
  background: color-mix(in srgb, #e89b00 20%, transparent);
}
[role="alert"]:empty, [role="status"]:empty { position: absolute; padding: 0; }

[part~="items"] { gap: 0.5rem; max-height: 28rem; overflow-y: auto; padding: 3px; margin: -3px; }
[part~="item"], .row { display: flex; align-items: center; gap: 0.75rem; }
[part~="item"] > :is(span, bdi):first-of-type, .row > :first-child { flex: 1; min-width: 0; }
[part~="item"] {
  min-height: 3rem;
  padding: 0.5rem 0.75rem;
  border: 1px solid var(--line);
  border-radius: calc(var(--radius) / 1.5);
  cursor: pointer;
}
[part~="item"]:has(:checked) { border-color: var(--accent); box-shadow: 0 0 0 1px var(--accent); }
[part~="item"]:has(:disabled) { opacity: 0.6; cursor: default; }
[part~="price"], .amount { white-space: nowrap; font-variant-numeric: tabular-nums; }
[part~="total"] { font-weight: 600; }

input { font: inherit; color: inherit; accent-color: var(--accent); }
input[type="radio"] { flex: none; width: 1.2rem; height: 1.2rem; margin: 0; }
input:not([type="radio"]) {
  min-height: 2.75rem;
  padding: 0 0.5rem;
  border: 1px solid color-mix(in srgb, currentColor 50%, transparent);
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

[part~="story"] {
  gap: 0.25rem;
  padding: 0.9rem 1rem;
  border-left: 4px solid var(--tone, var(--accent));
  border-radius: calc(var(--radius) / 2);
  background: color-mix(in srgb, var(--tone, var(--accent)) 10%, transparent);
}
:host([data-state="confirmed"]) { --tone: #16873f; }
:host([data-state="unpaid"]) { --tone: #c77700; }
:host(:is([data-state="expired"], [data-state="cancelled"], [data-state="failed"], [data-state="notServed"])) {
  --tone: #6b7280;
}
`;
