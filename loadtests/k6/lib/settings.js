// What loadtests/run.py passes to every scenario.

/**
 * @param {string} name
 * @returns {string}
 */
function required(name) {
  if (!__ENV[name]) throw new Error(`${name} is not set: start scenarios with loadtests/run.py`);
  return __ENV[name];
}

export const baseUrl = required('URL');
export const electionUrl = `${baseUrl}/election/${required('ELECTION')}`;
export const codesFile = required('CODES');
export const machines = Number(required('MACHINES'));
/** Voters a second, over all machines. */
export const rate = Number(required('RATE'));
export const seconds = Number(required('SECONDS'));
export const p99Ms = Number(required('P99_MS'));
