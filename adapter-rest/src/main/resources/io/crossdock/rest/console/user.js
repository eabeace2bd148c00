// Who is logged in, and what the broker says that they may do. The broker checks every request all the same.

import { get, query } from "./api.js";

/** @import { Ability, Right, Self } from "./types.js" */

/** @type {Self} */
export let self;

/** @param {Self} next */
export function become(next) {
  self = next;
}

/** Whether the user has any of these. @param {...Ability} abilities */
export const may = (...abilities) => abilities.some((ability) => self.may.includes(ability));

/** @param {string} address @returns {Promise<Set<Right>>} */
export async function rightsTo(address) {
  return new Set((await get(`/rights${query({ address })}`)).rights);
}
