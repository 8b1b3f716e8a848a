import { after, before } from "node:test";
import { startBrowser } from "./browser.js";
import { startVotum } from "./votum.js";

/** One server and one browser for the calling test file. */
export function stage(start = startVotum) {
  const parts = {};
  before(async () => {
    parts.votum = await start();
    parts.browser = await startBrowser();
  });
  after(async () => {
    await parts.browser?.stop();
    await parts.votum?.stop();
  });
  return parts;
}
