// What a voter's client does, and the tallies that the final count is checked against.
import { check, sleep } from 'k6';
import exec from 'k6/execution';
import http from 'k6/http';
import { Counter } from 'k6/metrics';
import { electionUrl } from './settings.js';

/** @typedef {{body: string, position: number}} Choice `position` is the party's place on the ballot, or 0 for blank. */
/** @typedef {{code: string, key: string, choice: Choice}} Vote */
/** @typedef {import('k6/http').RefinedResponse<'none'>} Reply */

const ATTEMPTS = 4;
const TIMEOUT_S = 15;
const MAX_WAIT_S = 10;
/** An iteration that is cut off could leave a ballot stored but not tallied, so k6 must wait for the longest. */
export const gracefulStop = `${(ATTEMPTS + 1) * (TIMEOUT_S + MAX_WAIT_S)}s`;

const accepted = new Counter('votes_accepted');
const positions = new Counter('votes_position_sum');
const resent = new Counter('votes_resent');
const answered = http.expectedStatuses(204, 409);

/**
 * Every choice on the ballot: blank, each party, and each candidate.
 * @returns {Choice[]}
 */
export function readChoices() {
  const reply = http.get(`${electionUrl}/party`, { responseType: 'text' });
  if (reply.status !== 200) exec.test.abort(`${reply.url} gave ${reply.error || reply.status}: run votum seed`);
  /** @type {{partyId: string, candidates: {candidateId: string}[]}[]} */
  const parties = JSON.parse(reply.body);
  const choices = parties.flatMap(({ partyId, candidates }, index) =>
    [null, ...candidates.map((candidate) => candidate.candidateId)].map((candidateId) => ({
      body: JSON.stringify({ partyId, candidateId }),
      position: index + 1,
    })),
  );
  return [{ body: '{"partyId":null}', position: 0 }, ...choices];
}

export function listParties() {
  const reply = http.get(`${electionUrl}/party`, {
    headers: { 'Accept-Encoding': 'gzip, br' },
    tags: { name: 'parties' },
    timeout: `${TIMEOUT_S}s`,
  });
  check(reply, { 'the parties are listed': ({ status }) => status === 200 });
}

/**
 * @param {string} code
 * @param {Choice[]} choices
 * @returns {Vote}
 */
export function fillIn(code, choices) {
  return { code, key: crypto.randomUUID(), choice: choices[Math.floor(Math.random() * choices.length)] };
}

/**
 * @param {Vote[]} votes
 * @returns {Reply[]}
 */
function post(votes) {
  return http.batch(
    votes.map(({ code, key, choice }) => ({
      method: 'POST',
      url: `${electionUrl}/vote`,
      body: choice.body,
      params: {
        headers: { Authorization: `Bearer ${code}`, 'Content-Type': 'application/json', 'Idempotency-Key': key },
        tags: { name: 'vote' },
        timeout: `${TIMEOUT_S}s`,
        responseType: /** @type {const} */ ('none'),
        responseCallback: answered,
      },
    })),
  );
}

/**
 * Sends the votes at once, and again under the same keys while a reply leaves their fate open.
 * @param {Vote[]} votes
 * @returns {Reply[]}
 */
export function send(votes) {
  const replies = post(votes);
  for (let attempt = 1; attempt < ATTEMPTS; attempt++) {
    const open = [...replies.keys()].filter((n) => replies[n].status === 0 || replies[n].status >= 500);
    if (open.length === 0) break;
    sleep(Math.min(Number(replies[open[0]].headers['Retry-After']) || 1, MAX_WAIT_S));
    resent.add(open.length);
    post(open.map((n) => votes[n])).forEach((reply, n) => (replies[open[n]] = reply));
  }
  return replies;
}

/**
 * Casts one voter's votes, of which exactly one must be accepted, and tallies every 204.
 * @param {Vote[]} votes
 * @returns {Reply[]}
 */
export function cast(votes) {
  const replies = send(votes);
  const taken = votes.filter((_, n) => replies[n].status === 204);
  for (const { choice } of taken) {
    accepted.add(1);
    positions.add(choice.position);
  }
  check(replies, {
    'one vote is accepted': () => taken.length === 1,
    'each reply is 204 or 409': () => replies.every(({ status }) => status === 204 || status === 409),
  });
  return replies;
}
