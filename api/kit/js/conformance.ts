// The type check fails unless the kit is what doorbuster.d.ts says.
import type * as declared from "./doorbuster.js";
import * as actual from "./element.js";

export const kit: typeof declared = actual;
