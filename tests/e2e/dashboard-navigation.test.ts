// What the dashboard keeps as its reader moves about, signs in or loses the connection.
import assert from "node:assert/strict";
import { test } from "node:test";
import {
  choose,
  follow,
  newPage,
  openBrowser,
  settle,
  signInLink,
  text,
  visit,
} from "./support/dashboard.ts";
import { asLines, madeUpRecords } from "./support/made-up-records.ts";
import { ServedLab } from "./support/served-lab.ts";

test("moving about the dashboard", async (t) => {
  const lab = await new ServedLab(t).serve();
  const records = madeUpRecords({ arms: 20, rounds: 3, runs: 2 });
  await lab.paddock("import", lab.write("fleet.jsonl", asLines(records)));
  const link = await signInLink(lab);
  const page = await newPage(await openBrowser(t));
  const arms = () => page.locator("tbody th a").allInnerTexts();

  await t.test("signing in, in another tab, leads to the address that was shared", async () => {
    const shared = `${new URL(link).origin}/#/campaigns/1/support?backend=cpu`;
    await visit(page, shared);
    assert.match(await text(page), /Sign in/);
    const tab = await page.context().newPage();
    await tab.goto(link);
    await tab.locator(".matrix").waitFor();
    assert.equal(tab.url(), shared);
    await tab.close();
  });

  await t.test("the search filters as one types, word by word, and goes along", async () => {
    await visit(page, "#/campaigns/1/speed");
    const search = page.getByRole("searchbox");
    await search.pressSequentially("Firefox q8");
    await page.waitForFunction(() => document.querySelectorAll("tbody tr").length === 4);
    assert.ok((await arms()).every((arm) => /Q8_0.*firefox/.test(arm)));
    assert.equal(await search.inputValue(), "Firefox q8");
    await follow(page, "Size");
    assert.equal(await search.inputValue(), "Firefox q8");
    assert.equal((await arms()).length, 4);
    await settle(page, () => page.goBack());
    await settle(page, () => page.goBack());
    assert.equal(await search.inputValue(), "", "all the typing was one step");
    assert.equal((await arms()).length, 40);
  });

  await t.test(
    "the baseline and the metric outlast other tabs, a figure and a cleared filter",
    async () => {
      await follow(page, "Compare");
      await choose(page, "baseline", "backend=cpu");
      await choose(page, "metric", "prefill");
      const ratios = await text(page);
      await follow(page, "Speed");
      await follow(page, (await arms())[0]);
      await follow(page, "Compare");
      assert.equal(await text(page), ratios);
      await settle(page, () => page.getByRole("searchbox").fill("nothing"));
      await follow(page, "Clear the filters");
      assert.equal(await text(page), ratios);
    },
  );

  await t.test("Back returns to the same place, with its focus and open details", async () => {
    await follow(page, "Rounds");
    await page.locator("summary").first().click();
    const report = page.getByRole("link", { name: "raw report" }).nth(30);
    await report.focus();
    const scrolled = await page.evaluate(() => scrollY);
    assert.ok(scrolled > 500);
    const line = await page.locator("tr:has(:focus)").innerText();
    await settle(page, () => page.keyboard.press("Enter"));
    assert.equal(await page.evaluate(() => scrollY), 0);
    await settle(page, () => page.goBack());
    assert.equal(await page.evaluate(() => scrollY), scrolled);
    assert.equal(await page.locator("tr:has(:focus)").innerText(), line);
  });

  await t.test("a lost connection keeps the view, says so, and mends by itself", async () => {
    await visit(page, "#/campaigns/1/speed");
    await page.context().setOffline(true);
    await page.getByRole("link", { name: "Fleet" }).click();
    const trouble = page.locator("#trouble", { hasText: "trying again" });
    assert.match(await trouble.innerText(), /the lab can't be reached\. Below is the page that/);
    assert.equal((await arms()).length, 40);
    await page.context().setOffline(false);
    await page.locator("h1", { hasText: "Fleet" }).waitFor();
    assert.equal(await page.locator("#trouble").innerText(), "");
  });
});
