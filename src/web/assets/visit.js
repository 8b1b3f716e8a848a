// One voter's way from a credential to a receipt.
//
// The tab's session storage holds the credential and the keys sent, so that a reload can learn what
// happened. Both go when the visit ends. The choice is never stored.

import { NoAnswer, Refusal, electionPath, get, isRefusal } from "./api.js";
import { newKey, send, sendOnce } from "./casting.js";
import { refresh } from "./navigation.js";
import { slot } from "./storage.js";

/** @import { Candidate, Election, Party } from "./api.js" */

/**
 * @typedef {object} Outcome
 * @property {"cast" | "already-voted" | "not-open" | "closed" | "canceled" | "bad-credential" | "unknown" | "refused"} kind
 * @property {Election} [election]
 * @property {string} [receipt]
 * @property {boolean} [discarded] the voter's latest choice is not the one in the box
 *
 * @typedef {object} Saved
 * @property {string} [credential]
 * @property {string} [electionId] only for a signed-in member; a code names its own election
 * @property {string[]} [keys] one for each choice that was sent
 * @property {Outcome} [outcome]
 */

/** @type {Outcome["kind"][]} */
const EXPLAINED_REFUSALS = ["not-open", "closed", "canceled", "bad-credential"];

/** @type {import("./storage.js").Slot<Saved>} */
const saved = slot("sessionStorage", "visit");

export class Visit {
  /** @type {"new" | "choosing" | "sending" | "retrying" | "unconfirmed" | "stopped"} */
  phase = "new";
  /** @type {Election | undefined} */
  election;
  /** @type {Party[]} */
  parties = [];
  /** @type {Party | null | undefined} null is the blank ballot, undefined no choice yet */
  party;
  /** @type {Candidate | null | undefined} null is "no candidate", chosen on purpose */
  candidate;

  /** @param {Saved} state */
  constructor({ credential = "", electionId, keys = [], outcome }) {
    this.credential = credential;
    this.electionId = electionId;
    this.keys = keys;
    this.outcome = outcome;
    /** A ballot was sent and never answered, so it may be in the box. */
    this.inDoubt = keys.length > 0;
    if (outcome) this.phase = "stopped";
  }

  /** Learns whether this voter can vote, and fetches the ballot if so. Spends nothing. */
  async load() {
    if (!this.credential) return this.#stop({ kind: "bad-credential" });
    try {
      const { election, voted } = await this.#lookUp();
      if (voted) return await this.#recoverReceipt(this.keys);
      if (election.status === "upcoming") return this.#stop({ kind: "not-open" });
      if (election.status !== "open") return this.#stop({ kind: election.status });
      this.parties = await get(`${electionPath(election.electionId)}/party`);
      this.outcome = undefined;
      this.phase = "choosing";
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#stop({ kind: this.inDoubt ? "unknown" : kindOf(error) });
    }
  }

  /** Sends the choice. From the first call on it is locked, and later calls repeat its key. */
  async cast() {
    if (this.phase === "choosing") this.keys.push(newKey());
    else if (this.phase !== "unconfirmed") return;
    this.save();
    this.#enter("sending");
    try {
      await this.#deliver();
      this.#enter("stopped");
    } catch (error) {
      if (!(error instanceof NoAnswer)) throw error;
      this.#enter("unconfirmed");
    }
  }

  save() {
    if (this !== visit) return;
    const { credential, electionId, keys, outcome } = this;
    saved.write(credential ? { credential, electionId, keys } : { electionId, outcome });
  }

  async #deliver() {
    const key = this.keys[this.keys.length - 1];
    const body = { partyId: this.party?.partyId ?? null, candidateId: this.candidate?.candidateId };
    try {
      const receipt = await send(this.#envelope(key, body), () => {
        this.inDoubt = true;
        if (this.phase !== "retrying") this.#enter("retrying");
      });
      this.#stop({ kind: "cast", receipt });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      await this.#explain(error);
    }
  }

  /**
   * A refusal speaks for one request only: an earlier, unanswered one may still have been stored.
   * @param {Refusal} refusal
   */
  async #explain(refusal) {
    if (isRefusal(refusal, "already-voted")) return this.#recoverReceipt(this.keys.slice(0, -1), true);
    try {
      if (this.inDoubt && (await this.#lookUp()).voted) return await this.#recoverReceipt(this.keys, true);
      this.#stop({ kind: kindOf(refusal), discarded: true });
    } catch (error) {
      if (!(error instanceof Refusal)) throw error;
      this.#stop({ kind: "unknown" });
    }
  }

  /**
   * Asks which of this tab's keys cast the ballot. Only for a voter known to have voted: their
   * first ballot stands, so the blank body sent here cannot be stored.
   * @param {string[]} keys
   * @param {boolean} justChose
   */
  async #recoverReceipt(keys, justChose = false) {
    for (const key of keys) {
      try {
        const receipt = await sendOnce(this.#envelope(key, { partyId: null }));
        return this.#stop({ kind: "cast", receipt, discarded: key !== this.keys.at(-1) });
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
      }
    }
    this.#stop({ kind: "already-voted", discarded: justChose });
  }

  async #lookUp() {
    const path = this.electionId ? `${electionPath(this.electionId)}/voter` : "/voter";
    /** @type {{election: Election, voted: boolean}} */
    const voter = await get(path, this.credential);
    this.election = voter.election;
    return voter;
  }

  /**
   * @param {string} key
   * @param {import("./casting.js").Envelope["body"]} body
   */
  #envelope(key, body) {
    return { electionId: this.election?.electionId ?? "", credential: this.credential, key, body };
  }

  /** @param {Visit["phase"]} phase */
  #enter(phase) {
    this.phase = phase;
    if (this === visit) refresh();
  }

  /** @param {Outcome} outcome */
  #stop(outcome) {
    this.phase = "stopped";
    this.outcome = { ...outcome, election: this.election };
    this.party = this.candidate = undefined;
    // A voter who came early keeps the credential, so that checking again or reloading works.
    if (outcome.kind !== "not-open") {
      this.credential = "";
      this.keys = [];
    }
    this.save();
  }
}

/** @param {Refusal} refusal */
function kindOf(refusal) {
  return EXPLAINED_REFUSALS.find((kind) => kind === refusal.code) ?? "refused";
}

const resumed = saved.read();

/** This tab's visit, if it has one. */
export let visit = resumed && new Visit(resumed);

/**
 * @param {string} credential
 * @param {string} [electionId]
 */
export function beginVisit(credential, electionId) {
  // Opening the same link again must not lose the keys of a ballot that is under way.
  if (visit && visit.phase !== "stopped" && visit.credential === credential && visit.electionId === electionId) {
    return visit;
  }
  visit = new Visit({ credential, electionId });
  visit.save();
  return visit;
}

export function forgetVisit() {
  visit = null;
  saved.write(null);
}

// People leave one step early, believing that they have voted.
addEventListener("beforeunload", (event) => {
  if (visit?.party !== undefined) event.preventDefault();
});
