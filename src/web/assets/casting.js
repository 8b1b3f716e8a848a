// Sends a ballot until the server confirms or refuses it.

import { NoAnswer, electionPath, request } from "./api.js";

/**
 * @typedef {object} Envelope
 * @property {string} electionId
 * @property {string} credential
 * @property {string} key the `Idempotency-Key`, which makes sending again harmless
 * @property {{partyId: string | null, candidateId?: string}} body
 */

const ATTEMPTS = 5;

export function newKey() {
  // Unlike randomUUID, this also exists on a plain-http address.
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}

/**
 * @param {Envelope} envelope
 * @returns {Promise<string>} the receipt
 */
export async function sendOnce({ electionId, credential, key, body }) {
  const headers = { "idempotency-key": key };
  const response = await request(`${electionPath(electionId)}/vote`, { credential, body, headers });
  const receipt = response.headers.get("x-vote-receipt");
  // A captive portal answers 200 to anything.
  if (response.status !== 204 || !receipt) throw new NoAnswer();
  return receipt;
}

/**
 * @param {Envelope} envelope
 * @param {() => void} onNoAnswer called after each attempt whose outcome is unknown
 * @returns {Promise<string>} the receipt
 */
export async function send(envelope, onNoAnswer) {
  for (let attempt = 1; ; attempt++) {
    try {
      return await sendOnce(envelope);
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      onNoAnswer();
      if (attempt === ATTEMPTS) throw error;
      // Jitter keeps the voters whom an overloaded server turned away from coming back together.
      const seconds = (error.retryAfter || 2 ** (attempt - 1)) * (1 + Math.random() / 2);
      await new Promise((resolve) => setTimeout(resolve, seconds * 1000));
    }
  }
}
