// What a voter does on the ballot.

import { press, seeHeading } from "./browser.js";

export const CANDIDATE_STEP = "Choose a candidate, if you wish";
export const REVIEW_STEP = "One step left: cast your vote";
export const CAST = "Your vote has been cast";

export const mark = (page, name) => page.getByRole("radio", { name }).check();
export const receiptOn = (page) => page.locator(".receipt").textContent();

/** Goes from the first step to the review. A party without candidates takes none. */
export async function choose(page, party, candidate) {
  await mark(page, party);
  await press(page, "Continue");
  if (candidate) {
    await seeHeading(page, CANDIDATE_STEP);
    await mark(page, candidate);
    await press(page, "Continue");
  }
  await seeHeading(page, REVIEW_STEP);
}

export async function cast(page) {
  await press(page, "Cast my vote");
  await seeHeading(page, CAST);
}
