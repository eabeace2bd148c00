import { get, unless } from "../api.js";
import { rate, sum } from "../format.js";

/** @import { Flow } from "../types.js" */

/** The broker gives no more flows than this, and keeps the busiest. */
const MAX_FLOWS = 500;

/** How fast messages enter and leave each queue. Only a monitor is told. */
export async function queueRates() {
  /** @type {{flows: Flow[]} | null} */
  const answer = await get("/flows").catch(unless(403, null));
  const flows = answer?.flows ?? [];
  const partial = flows.length >= MAX_FLOWS || flows.some((flow) => flow.from === "(others)");
  const at = (/** @type {"to" | "from"} */ end) => (/** @type {string} */ name) => {
    const perSecond = sum(flows, (flow) => (flow[end] === `queue://${name}` ? flow.rate : 0));
    return answer ? `${partial ? "≥ " : ""}${rate(perSecond)}` : "–";
  };
  return { into: at("to"), outOf: at("from") };
}
