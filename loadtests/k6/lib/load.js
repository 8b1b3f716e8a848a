// The thresholds that every scenario shares, and load that arrives at a set rate.
import { needVoters } from './roll.js';
import { machines, p99Ms, rate, seconds } from './settings.js';
import { gracefulStop, readChoices } from './voter.js';

/** @typedef {import('k6/options').Options} Options */

/**
 * @param {import('k6/options').Scenario} scenario
 * @returns {Options}
 */
export function optionsFor(scenario) {
  return {
    scenarios: { voters: { ...scenario, gracefulStop } },
    discardResponseBodies: true,
    // A redirect would carry voting codes to an address that nobody chose.
    maxRedirects: 0,
    batchPerHost: 20,
    summaryTrendStats: ['med', 'p(95)', 'p(99)', 'max'],
    thresholds: {
      checks: ['rate==1'],
      votes_accepted: ['count>0'],
      // A 503 that a resend resolves is within the contract, but must be rare.
      http_req_failed: ['rate<0.001'],
      dropped_iterations: ['count==0'],
      'http_req_duration{name:parties}': [`p(99)<${p99Ms}`],
      'http_req_duration{name:vote}': [`p(99)<${p99Ms}`],
    },
  };
}

/**
 * Voters arrive whether or not earlier ones have been served, as in a real election.
 * @param {[time: number, load: number][]} shape Corners of the curve, as fractions of the duration and of the rate.
 * @returns {{options: Options, setup: () => import('./voter.js').Choice[]}}
 */
export function arrivals(shape) {
  const legs = shape.slice(1).map(([time, to], n) => ({ span: (time - shape[n][0]) * seconds, from: shape[n][1], to }));
  const voters = legs.reduce((sum, { span, from, to }) => sum + (span * (from + to)) / 2, 0) * (rate / machines);
  return {
    options: optionsFor({
      executor: 'ramping-arrival-rate',
      // Each machine takes its part of the rate by stretching the second.
      timeUnit: `${machines}s`,
      startRate: Math.round(shape[0][1] * rate),
      stages: legs.map(({ span, to }) => ({ duration: `${Math.round(span * 1000)}ms`, target: Math.round(to * rate) })),
      // Enough for visits that last as long as the threshold. k6 drops arrivals while it starts more users.
      preAllocatedVUs: Math.ceil((rate / machines) * (p99Ms / 1000)) + 10,
    }),
    setup() {
      needVoters(voters);
      return readChoices();
    },
  };
}

/** @type {Parameters<typeof arrivals>[0]} */
export const steady = [
  [0, 1],
  [1, 1],
];
