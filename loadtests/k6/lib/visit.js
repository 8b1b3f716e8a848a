import { nextCode } from './roll.js';
import { cast, fillIn, listParties } from './voter.js';

/**
 * The usual iteration: the next voter lists the parties, then votes.
 * @param {import('./voter.js').Choice[]} choices
 */
export async function visit(choices) {
  listParties();
  cast([fillIn(await nextCode(), choices)]);
}
