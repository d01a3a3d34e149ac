// This file makes the type check fail if the kit's real exports do not match the declarations in doorbuster.d.ts.
import type * as declared from "./doorbuster.js";
import * as actual from "./element.js";

export const kit: typeof declared = actual;
