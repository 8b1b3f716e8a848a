// Whatever the voter or the network does, there is one ballot and the page tells the truth about it.

import assert from "node:assert/strict";
import { test } from "node:test";
import { audit, follow, hold, press, seeHeading, seeText } from "./support/browser.js";
import { stage } from "./support/stage.js";
import { CAST, REVIEW_STEP, cast, choose, mark, receiptOn } from "./support/voter.js";

const on = stage();
const FIRST_CHOICE = { "Team Tabs": 1, "Ada Example": 1 };

/** A voter on the review screen, and the vote requests that their page goes on to send. */
async function reviewing(t) {
  const election = await on.votum.election();
  const page = await on.browser.open(t, election.links[0]);
  const sent = [];
  page.on("request", (request) => {
    if (request.method() === "POST") sent.push({ key: request.headers()["idempotency-key"], at: Date.now() });
  });
  await choose(page, "Team Tabs", "Ada Example");
  return { election, page, sent };
}

/** Presses "Cast my vote", and holds the request before it reaches the server. */
async function castAndHold(page) {
  const held = await hold(page, "**/vote");
  await press(page, "Cast my vote");
  return held();
}

/** Delivers a held request behind the page's back, and returns its receipt. */
async function deliver(route) {
  const request = route.request();
  const reply = await fetch(request.url(), { method: "POST", headers: request.headers(), body: request.postData() });
  assert.equal(reply.status, 204);
  return plain(reply.headers.get("x-vote-receipt"));
}

const plain = (receipt) => receipt.replaceAll("-", "").toUpperCase();
const busy = (route, seconds) =>
  route.fulfill({ status: 503, headers: { "retry-after": String(seconds) }, json: { code: "not-stored" } });

test("a double click sends one request", async (t) => {
  const { election, page, sent } = await reviewing(t);
  await page.getByRole("button", { name: "Cast my vote" }).dblclick({ delay: 60 });
  await seeHeading(page, CAST);
  assert.equal(sent.length, 1);
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("the second half of a double click does not press the next screen's button", async (t) => {
  const election = await on.votum.election();
  const page = await on.browser.open(t, election.links[0]);
  await mark(page, "Independents");
  await press(page, "Continue");
  await page.getByRole("button", { name: "Cast my vote" }).hover();
  await page.mouse.down({ clickCount: 2 });
  await page.mouse.up({ clickCount: 2 });
  assert.equal(await page.locator("h1").textContent(), REVIEW_STEP);
  assert.deepEqual(await election.tally(), {});
});

test("a reply lost after the commit is recovered with the same key", async (t) => {
  const { election, page, sent } = await reviewing(t);
  const route = await castAndHold(page);
  await seeText(page, "not yet cast");
  await audit(page, "sending");
  const receipt = await deliver(route);
  await route.abort("connectionreset");
  await seeHeading(page, CAST);
  assert.equal(plain(await receiptOn(page)), receipt);
  assert.deepEqual(
    sent.map(({ key }) => key),
    [sent[0].key, sent[0].key],
  );
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("a lost reply is recovered even after the close", async (t) => {
  const { election, page } = await reviewing(t);
  const route = await castAndHold(page);
  await deliver(route);
  await on.votum.run("election", "close", election.id);
  await route.abort();
  await seeHeading(page, CAST);
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("Retry-After is honoured, and Back cannot change the choice meanwhile", async (t) => {
  const { election, page, sent } = await reviewing(t);
  await busy(await castAndHold(page), 3);
  await seeHeading(page, "Still sending your ballot");
  await page.goBack();
  await seeHeading(page, "Still sending your ballot");
  assert.equal(await page.getByRole("radio").count(), 0);
  await audit(page, "retrying");
  await seeHeading(page, CAST);
  assert.ok(sent[1].at - sent[0].at >= 3000);
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("retries are bounded, and sending again by hand keeps the key", async (t) => {
  const { election, page, sent } = await reviewing(t);
  await page.route("**/vote", (route) => busy(route, 1));
  await press(page, "Cast my vote");
  await seeHeading(page, "Your vote is not confirmed");
  assert.equal(sent.length, 5);
  await audit(page, "unconfirmed");
  await page.unroute("**/vote");
  await press(page, "Send it again");
  await seeHeading(page, CAST);
  assert.equal(new Set(sent.map(({ key }) => key)).size, 1);
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("a captive portal's 200 is not taken for a vote", async (t) => {
  const { election, page } = await reviewing(t);
  await (await castAndHold(page)).fulfill({ contentType: "text/html", body: "Welcome to the guest network" });
  await seeHeading(page, CAST);
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("a reload before casting gives an empty ballot", async (t) => {
  const { election, page } = await reviewing(t);
  await page.reload();
  await seeHeading(page, "Choose a party");
  await seeText(page, "Not yet cast");
  assert.equal(await page.getByRole("radio", { checked: true }).count(), 0);
  assert.deepEqual(await election.tally(), {});
});

test("a reload after the commit, before the reply, finds the receipt", async (t) => {
  const { election, page } = await reviewing(t);
  const receipt = await deliver(await castAndHold(page));
  await page.reload();
  await seeHeading(page, CAST);
  assert.equal(plain(await receiptOn(page)), receipt);
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("a ballot that never arrived can be filled in again", async (t) => {
  const { election, page } = await reviewing(t);
  await castAndHold(page);
  await page.reload();
  await seeText(page, "The ballot you sent earlier has not arrived.");
  await audit(page, "second-attempt");
  await choose(page, "Independents");
  await cast(page);
  assert.deepEqual(await election.tally(), { Independents: 1 });
});

test("a changed choice is not shown as cast when the first ballot arrives late", async (t) => {
  const { election, page } = await reviewing(t);
  const slow = await castAndHold(page);
  await page.reload();
  await choose(page, "Independents");
  const receipt = await deliver(slow);
  await press(page, "Cast my vote");
  await seeHeading(page, "Your earlier ballot was cast");
  await seeText(page, "The choice you made after it was not cast.");
  assert.equal(plain(await receiptOn(page)), receipt);
  await audit(page, "earlier-ballot");
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});

test("a credential refused after a lost reply is not reported as 'not cast'", async (t) => {
  const { page } = await reviewing(t);
  const route = await castAndHold(page);
  await deliver(route);
  await page.route(/\/voter?$/, (next) => next.fulfill({ status: 401, json: { code: "bad-credential" } }));
  await route.abort();
  await seeHeading(page, "Your vote could not be confirmed");
  assert.doesNotMatch(await page.locator("main").textContent(), /not cast/);
  await audit(page, "unknown");
});

test("after casting, reload and Back show the receipt and never the ballot", async (t) => {
  const { page, sent } = await reviewing(t);
  await cast(page);
  const receipt = await receiptOn(page);
  for (const move of ["goBack", "goBack", "reload", "goForward"]) {
    await page[move]();
    assert.equal(await receiptOn(page), receipt);
    assert.equal(page.url(), `${on.votum.url}/#ballot`);
  }
  await follow(page, "Votum");
  await seeText(page, "A vote has been cast in this tab.");
  assert.equal(sent.length, 1);
});

test("a second tab is told that its choice was not cast", async (t) => {
  const { election, page } = await reviewing(t);
  const second = await page.context().newPage();
  await second.goto(election.links[0]);
  await choose(second, "Independents");
  await cast(page);
  await press(second, "Cast my vote");
  await seeHeading(second, "You have already voted");
  await seeText(second, "The choice you just made was not cast.");
  await audit(second, "second-tab");
  assert.deepEqual(await election.tally(), FIRST_CHOICE);
});
