// Signing in through a real issuer, and "My elections".

import assert from "node:assert/strict";
import { after, test } from "node:test";
import { audit, follow, press, seeHeading, seeText, traces } from "./support/browser.js";
import { CLIENT_ID, startIssuer } from "./support/issuer.js";
import { stage } from "./support/stage.js";
import { cast, choose } from "./support/voter.js";
import { freePort, startVotum } from "./support/votum.js";

const settingsFor = (issuerUrl) => ({ VOTUM_OIDC_ISSUER: issuerUrl, VOTUM_OIDC_CLIENT_ID: CLIENT_ID });

let issuer;
const on = stage(async () => {
  const port = await freePort();
  issuer = await startIssuer(`http://127.0.0.1:${port}/`);
  return startVotum({ port, settings: settingsFor(issuer.url) });
});
after(() => issuer?.stop());

const assign = (member, name, settings = "", more = {}) =>
  on.votum.election({ name, settings: `sign_in = true\n${settings}`, roll: [`${member},1,Head office`], ...more });
const listed = (page) => page.getByRole("heading", { level: 3 }).allTextContents();
const card = (page, name) => page.getByRole("listitem").filter({ hasText: name });

async function logIn(page, member) {
  await press(page, "Sign in");
  await page.getByLabel("Account").fill(member);
  await press(page, "Log in");
}

async function signedIn(t, member, fragment = "#elections") {
  const page = await on.browser.open(t, `${on.votum.url}/${fragment}`);
  await logIn(page, member);
  await seeHeading(page, "My elections");
  return page;
}

/** Picks an option, and waits for the list that it brings. */
async function select(page, label, option, firstName) {
  await page.getByLabel(label, { exact: true }).selectOption({ label: option });
  await page.getByRole("listitem").first().filter({ hasText: firstName }).waitFor();
}

test("a member filters and pages their elections, votes, and sees the status change", async (t) => {
  const motions = Array.from({ length: 11 }, (_, index) => `Motion ${index + 10}`);
  const elections = [];
  for (const [index, name] of motions.entries()) {
    elections.push(await assign("M-1", name, `closes = 2099-03-${index + 10}T18:00:00Z`));
  }
  await assign("M-1", "Annual meeting", "opens = 2099-04-01T08:00:00Z\ncloses = 2099-04-02T08:00:00Z");
  await assign("M-1", "A draft", "", { draft: true });
  await assign("M-2", "Someone else's");

  const page = await on.browser.open(t, on.votum.url);
  await seeText(page, "For members");
  await audit(page, "home-members");
  await follow(page, "My elections");
  await seeHeading(page, "Sign in");
  await audit(page, "sign-in");
  await logIn(page, "M-1");
  await seeText(page, "Elections: 12. Page 1 of 2.");
  assert.equal(page.url(), `${on.votum.url}/#elections`);
  assert.deepEqual(await listed(page), motions.slice(0, 10));
  await audit(page, "my-elections");

  await press(page, "Next page");
  await seeText(page, "Page 2 of 2.");
  assert.deepEqual(await listed(page), ["Motion 20", "Annual meeting"]);
  await select(page, "Sort by", "Name", "Annual meeting");
  await select(page, "Status", "Open for your vote", "Motion 10");
  await seeText(page, "Elections: 11.");

  await press(page, "Next page");
  await press(card(page, "Motion 20"), "Vote");
  await choose(page, "Team Tabs", "Ada Example");
  await cast(page);
  await press(page, "Back to my elections");
  await seeText(page, "Elections: 10. Page 1 of 1.");
  await select(page, "Status", "Voted", "Motion 20");
  assert.deepEqual(await listed(page), ["Motion 20"]);
  assert.equal(await card(page, "Motion 20").locator(".badge").textContent(), "Voted");
  assert.equal(await card(page, "Motion 20").getByRole("button").count(), 0);
  await audit(page, "my-elections-voted");

  const byCode = await on.browser.open(t, elections[10].links[0]);
  await seeHeading(byCode, "You have already voted");
  assert.deepEqual(await elections[10].tally(), { "Team Tabs": 1, "Ada Example": 1 });
});

test("two organisers' lists never mix", async (t) => {
  await assign("M-3", "Staff vote");
  await assign("M-3", "Club vote", 'organiser = "chess-club"');
  const page = await signedIn(t, "M-3", "#organiser=chess-club");
  assert.deepEqual(await listed(page), ["Club vote"]);
  await select(page, "Organiser", "default", "Staff vote");
  await page.reload();
  await seeHeading(page, "My elections");
  assert.deepEqual(await listed(page), ["Staff vote"]);
});

test("signing out ends the session here and at the issuer", async (t) => {
  const page = await signedIn(t, "M-4");
  await seeText(page, "No elections to show.");
  await audit(page, "my-elections-empty");
  assert.match(await traces(page), /idToken/);
  await press(page, "Sign out");
  await press(page, "Log out");
  await seeHeading(page, "Vote with your code");
  assert.equal(await page.evaluate(() => sessionStorage.length), 0);
  await page.goto(`${on.votum.url}/#elections`);
  await press(page, "Sign in");
  await page.getByLabel("Account").waitFor();
});

test("a token that the server no longer accepts leads back to sign-in", async (t) => {
  await assign("M-5", "Budget");
  const page = await signedIn(t, "M-5");
  await page.route(/\/(assignment\?|voter$)/, (route) =>
    route.continue({ headers: { ...route.request().headers(), authorization: "Bearer a.b.c" } }),
  );
  await press(page, "Vote");
  await seeHeading(page, "Your sign-in was not accepted");
  await audit(page, "bad-sign-in");
  await press(page, "Back to my elections");
  await seeText(page, "Your sign-in has expired.");
  assert.doesNotMatch(await traces(page), /idToken/);
});

test("a denied sign-in, or a reply with another state, signs nobody in", async (t) => {
  const page = await on.browser.open(t, `${on.votum.url}/#elections`);
  const redeemed = [];
  page.on("request", (request) => request.method() === "POST" && redeemed.push(request.url()));
  await press(page, "Sign in");
  await press(page, "Deny");
  await seeText(page, "Sign-in did not succeed.");
  await audit(page, "sign-in-failed");

  await press(page, "Sign in");
  await page.getByLabel("Account").waitFor();
  await page.goto(`${on.votum.url}/?code=some-code&state=another-state`);
  await seeText(page, "Sign-in did not succeed.");
  assert.deepEqual(redeemed, []);
});

test("an unreachable issuer does not stop voting by code", async (t) => {
  const gone = await startIssuer("http://127.0.0.1/");
  gone.stop();
  const votum = await startVotum({ settings: settingsFor(gone.url) });
  t.after(() => votum.stop());
  const election = await votum.election({ settings: "sign_in = true" });
  const page = await on.browser.open(t, `${votum.url}/#elections`);
  await press(page, "Sign in");
  await seeText(page, "Sign-in cannot be reached just now.");
  await page.goto(election.links[0]);
  await choose(page, "Independents");
  await cast(page);
  assert.deepEqual(await election.tally(), { Independents: 1 });
});
