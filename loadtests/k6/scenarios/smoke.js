// A few voters go through every step, to show that a deployment works before it is loaded.
import { check } from 'k6';
import http from 'k6/http';
import { arrivals, steady } from '../lib/load.js';
import { nextCode } from '../lib/roll.js';
import { baseUrl, electionUrl } from '../lib/settings.js';
import { cast, fillIn, listParties, send } from '../lib/voter.js';

export const { options, setup } = arrivals(steady);

/** @param {import('../lib/voter.js').Choice[]} choices */
export default async function (choices) {
  const elections = http.get(`${baseUrl}/election`);
  listParties();
  const vote = fillIn(await nextCode(), choices);
  const receipt = cast([vote])[0].headers['X-Vote-Receipt'];
  const [repeated, second] = send([vote, fillIn(vote.code, choices)]);
  const found = http.get(http.url`${electionUrl}/receipt/${receipt}`);
  check(null, {
    'the elections are listed': () => elections.status === 200,
    'the same key gets the same receipt': () => repeated.status === 204 && repeated.headers['X-Vote-Receipt'] === receipt,
    'a second vote is refused': () => second.status === 409,
    'the receipt is in the box': () => found.status === 200,
  });
}
