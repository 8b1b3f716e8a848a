// Even load for a long time, to show leaks, growing latency and expiring tokens.
import { arrivals, steady } from '../lib/load.js';

export { visit as default } from '../lib/visit.js';

export const { options, setup } = arrivals(steady);
