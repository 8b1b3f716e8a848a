// The public results page.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { audit, follow, press, seeHeading, seeText } from "./support/browser.js";
import { stage } from "./support/stage.js";
import { until } from "./support/votum.js";

const on = stage();

const seats = (count, threshold = 0) =>
  `[seats]\ncount = ${count}\nmethod = "dhondt"\nthreshold_percent = ${threshold}`;
const openResults = (t, election) => on.browser.open(t, `${on.votum.url}/#results=${election.id}`);

async function rows(page, caption) {
  const table = page.getByRole("table", { name: caption, exact: true });
  await table.waitFor();
  return table
    .locator("tbody tr")
    .evaluateAll((all) => all.map((row) => [...row.cells].map((cell) => cell.textContent)));
}

/** Casts `[count, party, candidate]` groups with the roll's codes in order, then counts and publishes. */
async function hold(election, groups) {
  const codes = [...election.codes];
  for (const [count, party, candidate] of groups) {
    for (const code of codes.splice(0, count)) await election.vote(code, party, candidate);
  }
  await election.count();
  await election.publish();
}

test("a counted but unpublished election shows only its schedule", async (t) => {
  const election = await on.votum.election({ settings: "closes = 2099-03-05T18:00:00Z" });
  await election.vote(election.codes[0], "Team Tabs");
  const page = await openResults(t, election);
  await seeText(page, "5 March 2099 at 18:00 UTC");
  await audit(page, "results-schedule");
  await election.count();
  await page.reload();
  await seeHeading(page, "No result yet");
  assert.doesNotMatch(await page.locator("main").textContent(), /Team Tabs|Turnout/);
});

test("an unknown election is named as such", async (t) => {
  for (const id of ["00000000-0000-4000-8000-000000000000", "../health"]) {
    const page = await openResults(t, { id });
    await seeHeading(page, "Election not found");
    await audit(page, "results-missing");
  }
});

test("votes, seats, turnout, candidates, districts and downloads", async (t) => {
  const districts = [
    [60, "1,Head office"],
    [20, "2,Depot"],
    [20, "3,École"],
  ];
  const roll = districts.flatMap(([size, district], d) =>
    Array.from({ length: size }, (_, v) => `M-${d}-${v},${district}`),
  );
  const election = await on.votum.election({ settings: seats(7, 5), roll });
  await hold(election, [
    [35, "Space Alliance"],
    [25, "Team Tabs", "Bo Sample"],
    [17, "Space Alliance", "Chloé Muster"],
    [3, "Independents"],
    [12],
  ]);

  const page = await on.browser.open(t, on.votum.url);
  await follow(page, "See the result");
  assert.deepEqual(await rows(page, "Votes by party"), [
    ["Space Alliance", "52", "65.0%"],
    ["Team Tabs", "25", "31.3%"],
    ["Independents (below the threshold)", "3", "3.8%"],
  ]);
  assert.deepEqual(await page.locator(".figures dd").allTextContents(), ["92.0%", "92", "100", "12"]);
  assert.deepEqual(await rows(page, "Seats by party"), [
    ["Space Alliance", "5"],
    ["Team Tabs", "2"],
  ]);
  assert.equal(await page.getByRole("img", { name: "Seat chart" }).locator("circle").count(), 7);

  const unfold = (text) => page.locator("summary", { hasText: text }).click();
  await unfold("How each seat was won");
  assert.deepEqual((await rows(page, "How each seat was won"))[1], ["2. Space Alliance", "52 ÷ 2 = 26"]);
  await unfold("Team Tabs");
  assert.deepEqual(await rows(page, "Team Tabs"), [
    ["Bo Sample", "1", "25"],
    ["Ada Example", "2", "0"],
  ]);

  await seeText(page, "districts with fewer than 30 ballots are reported together");
  await press(page, "Look up a district");
  await unfold("Head office");
  assert.deepEqual((await rows(page, "Head office (1)"))[0], ["Space Alliance", "35", "58.3%"]);
  await unfold("Depot");
  await seeText(page, "The figures are for all 2 pooled districts together.");
  await audit(page, "results");

  for (const [name, content] of [
    ["Result as CSV", /Space Alliance/],
    ["Election record", new RegExp(election.id)],
  ]) {
    const [download] = await Promise.all([page.waitForEvent("download"), follow(page, name)]);
    assert.match(await readFile(await download.path(), "utf8"), content);
  }
});

test("a tie is explained, and then its lot", async (t) => {
  const election = await on.votum.election({ settings: seats(3) });
  await hold(election, [
    [1, "Team Tabs"],
    [1, "Space Alliance"],
  ]);
  const page = await openResults(t, election);
  await seeText(page, "Team Tabs and Space Alliance are tied");
  assert.deepEqual((await rows(page, "Seats by party")).at(-1), ["To be decided by lot", "1"]);
  await audit(page, "results-tie");

  await on.votum.run("election", "lot", election.id, "--winner", "Space Alliance");
  await until("the lot is public", async () => (await on.votum.get(`${election.path}/result`)).lot);
  const after = await openResults(t, election);
  await seeText(after, "It fell to Space Alliance.");
  assert.deepEqual(await rows(after, "Seats by party"), [
    ["Team Tabs", "1"],
    ["Space Alliance", "2"],
  ]);
  await audit(after, "results-lot");
});

test("an all-blank election has turnout and no winner", async (t) => {
  const election = await on.votum.election({ settings: seats(3) });
  await hold(election, [[2]]);
  const page = await openResults(t, election);
  await seeText(page, "there is no winner");
  await seeText(page, "66.7%");
  assert.doesNotMatch(await page.locator("main").innerHTML(), /NaN|Seat chart/);
  await press(page, "Look up a district");
  await seeText(page, "This election is not divided into districts.");
  await audit(page, "results-blank");
});

test("one of 10,000 districts is found by number or name", async (t) => {
  const roll = Array.from({ length: 10_000 }, (_, index) => `${index + 1},${index + 1},Précinct ${index + 1}`);
  const election = await on.votum.election({ roll });
  await hold(election, [[40, "Team Tabs"]]);
  const page = await openResults(t, election);
  await press(page, "Look up a district");
  await seeText(page, "Showing 10 of 10,000.");
  const found = page.locator("li summary");
  await page.getByRole("searchbox").fill("precinct 9876");
  assert.deepEqual(await found.allTextContents(), ["Précinct 9876 (9876)"]);
  await page.getByRole("searchbox").fill("77");
  assert.equal(await found.first().textContent(), "Précinct 77 (77)");
  assert.equal(await found.count(), 10);
  await audit(page, "results-districts");
});
