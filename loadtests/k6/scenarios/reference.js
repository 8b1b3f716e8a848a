// The loop of Scalection's load test: users list the parties and vote with no pause, in steps of 25 to 100.
import { optionsFor } from '../lib/load.js';
import { seconds } from '../lib/settings.js';

export { visit as default } from '../lib/visit.js';
export { readChoices as setup } from '../lib/voter.js';

const steps = [25, 50, 75, 100];

export const options = optionsFor({
  executor: 'ramping-vus',
  stages: steps.flatMap((users) => [
    { duration: '0s', target: users },
    { duration: `${seconds / steps.length}s`, target: users },
  ]),
});
