// OpenID Connect's authorization code flow with PKCE. The server redeems the code and checks the token.

import { Refusal, get, request } from "./api.js";
import { go } from "./navigation.js";
import { slot } from "./storage.js";
import { forgetVisit } from "./visit.js";

/** @import { Slot } from "./storage.js" */

/**
 * @typedef {object} Issuer
 * @property {string} authorizationEndpoint
 * @property {string | null} endSessionEndpoint
 * @property {string} clientId
 * @property {string} scope
 */

/** @type {Slot<{state: string, nonce: string, codeVerifier: string, issuer: Issuer, organiser: string | null}>} */
const attempt = slot("sessionStorage", "sign-in");
/** @type {Slot<{idToken: string, issuer: Issuer}>} */
const session = slot("sessionStorage", "session");

const siteRoot = `${location.origin}/`;

/** @param {Uint8Array} bytes */
function base64url(bytes) {
  return btoa(String.fromCharCode(...bytes))
    .replaceAll("+", "-")
    .replaceAll("/", "_")
    .replaceAll("=", "");
}

function random() {
  return base64url(crypto.getRandomValues(new Uint8Array(32)));
}

/**
 * @param {string} endpoint may have a query of its own
 * @param {Record<string, string>} parameters
 */
function redirect(endpoint, parameters) {
  const url = new URL(endpoint);
  for (const [name, value] of Object.entries(parameters)) url.searchParams.set(name, value);
  location.assign(url);
}

/** The server alone judges expiry: this device's clock may be wrong. */
export function idToken() {
  return session.read()?.idToken;
}

export function dropSession() {
  session.write(null);
}

/** @param {string | null} organiser whose list to show afterwards */
export async function signIn(organiser) {
  /** @type {Issuer} */
  const issuer = await get("/sign-in");
  const [state, nonce, codeVerifier] = [random(), random(), random()];
  if (!isSecureContext || !attempt.write({ state, nonce, codeVerifier, issuer, organiser })) {
    throw new Refusal("sign-in-unsupported");
  }
  const digest = await crypto.subtle.digest("SHA-256", new TextEncoder().encode(codeVerifier));
  redirect(issuer.authorizationEndpoint, {
    response_type: "code",
    client_id: issuer.clientId,
    scope: issuer.scope,
    redirect_uri: siteRoot,
    state,
    nonce,
    code_challenge: base64url(new Uint8Array(digest)),
    code_challenge_method: "S256",
  });
}

/**
 * @param {URLSearchParams} reply what the issuer sent back
 * @returns {Promise<string | null>} the organiser that was asked for
 */
export async function finishSignIn(reply) {
  const started = attempt.read();
  attempt.write(null);
  const code = reply.get("code");
  if (!started || !code || reply.get("state") !== started.state) throw new Refusal("sign-in-failed");
  const { codeVerifier, nonce, issuer, organiser } = started;
  const response = await request("/sign-in", { body: { code, codeVerifier, nonce, redirectUri: siteRoot } });
  session.write({ idToken: (await response.json()).idToken, issuer });
  return organiser;
}

/** Ends the issuer's session too, or the next person at this computer could sign in with one click. */
export function signOut() {
  const ended = session.read();
  dropSession();
  forgetVisit();
  if (!ended?.issuer.endSessionEndpoint) return go("");
  redirect(ended.issuer.endSessionEndpoint, {
    id_token_hint: ended.idToken,
    client_id: ended.issuer.clientId,
    post_logout_redirect_uri: siteRoot,
  });
}
