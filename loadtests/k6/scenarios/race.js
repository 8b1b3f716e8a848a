// Each voter sends several ballots at once. One must get 204, the rest 409, and the count must hold that one.
import { arrivals, steady } from '../lib/load.js';
import { nextCode } from '../lib/roll.js';
import { cast, fillIn } from '../lib/voter.js';

const BALLOTS = 8;

export const { options, setup } = arrivals(steady);

/** @param {import('../lib/voter.js').Choice[]} choices */
export default async function (choices) {
  const code = await nextCode();
  cast(Array.from({ length: BALLOTS }, () => fillIn(code, choices)));
}
