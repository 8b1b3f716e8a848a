// Requests to the server, and how they fail.

/**
 * @typedef {object} Election
 * @property {string} electionId
 * @property {string} name
 * @property {string} organiser
 * @property {"upcoming" | "open" | "closed" | "canceled"} status
 * @property {string | null} opens
 * @property {string | null} closes
 * @property {boolean} signIn
 * @property {boolean} published
 */
/** @typedef {{candidateId: string, name: string}} Candidate */
/** @typedef {{partyId: string, name: string, candidates: Candidate[]}} Party */

const TIMEOUT_MS = 20_000;

/** The server understood the request and said no; sending it again would change nothing. */
export class Refusal extends Error {
  /** @param {string} code the problem's stable code */
  constructor(code) {
    super(code);
    this.code = code;
  }
}

/** No usable answer came, so the request may or may not have taken effect. */
export class NoAnswer extends Error {
  /** @param {number} retryAfter the seconds that the server asked to wait, or 0 */
  constructor(retryAfter = 0) {
    super("no answer");
    this.retryAfter = retryAfter;
  }
}

/**
 * @param {unknown} error
 * @param {string} code
 */
export function isRefusal(error, code) {
  return error instanceof Refusal && error.code === code;
}

/**
 * @param {string} path
 * @param {{credential?: string, body?: object, headers?: Record<string, string>}} options a body makes it a POST
 */
export async function request(path, { credential, body, headers } = {}) {
  const response = await fetch(path, {
    method: body ? "POST" : "GET",
    body: body && JSON.stringify(body),
    headers: {
      ...headers,
      ...(body && { "content-type": "application/json" }),
      ...(credential && { authorization: `Bearer ${credential}` }),
    },
    cache: credential ? "no-store" : "default",
    signal: AbortSignal.timeout(TIMEOUT_MS),
  }).catch(() => {
    throw new NoAnswer();
  });
  if (response.ok) return response;

  // An error without a problem code comes from a proxy, and says nothing of what the server did.
  const problem = await response.json().catch(() => null);
  const passing = response.status >= 500 || response.status === 408 || response.status === 429;
  if (problem?.code && !passing) throw new Refusal(problem.code);
  throw new NoAnswer(Number(response.headers.get("retry-after")) || 0);
}

/**
 * @param {string} path
 * @param {string} [credential]
 */
export async function get(path, credential) {
  const response = await request(path, { credential });
  return response.json().catch(() => {
    throw new NoAnswer();
  });
}

/** @param {string} electionId may come from the address bar, so it must not be able to name another route */
export function electionPath(electionId) {
  if (!/^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i.test(electionId)) throw new Refusal("election-not-found");
  return `/election/${electionId}`;
}

/**
 * A code or receipt without the spaces and dashes that people and mail programs add.
 * @param {string} typed
 * @returns {string} empty if it holds a character that no code has
 */
export function compact(typed) {
  const text = typed.replace(/[\s\p{Pd}\p{Cf}]/gu, "").toUpperCase();
  return /^[\dA-Z]{1,64}$/.test(text) ? text : "";
}
