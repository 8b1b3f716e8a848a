// A day in miniature: a morning rise, a steady third of the peak, and a rush that lasts until the close.
import { arrivals } from '../lib/load.js';

export { visit as default } from '../lib/visit.js';

export const { options, setup } = arrivals([
  [0, 0],
  [0.1, 1 / 3],
  [0.75, 1 / 3],
  [0.8, 1],
  [1, 1],
]);
