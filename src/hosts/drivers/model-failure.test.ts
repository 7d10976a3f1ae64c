import { expect, test } from "vitest";
import { modelFailure } from "./model-failure.ts";

const NOW = Date.parse("2027-01-04T15:08:30Z");
const failure = (message, status = undefined) => modelFailure({ message, status }, "host login", NOW);
const GOOGLE =
  "You exceeded your current quota, please check your plan and billing details. See https://ai.google.dev.";

test.each([
  ["Prompt is too long · compacted as far as it can go", 400, "exhausted"],
  ["Codex ran out of room in the model's context window.", undefined, "exhausted"],
  ["There's an issue with the selected model", 404, "unusable"],
  ["API Error: Repeated 529 Overloaded errors.", undefined, "unavailable"],
  ["API Error: Connection refused — a firewall or proxy may be blocking it (ECONNREFUSED)", undefined, "unavailable"],
  ["We’re currently experiencing high demand, which may cause temporary errors.", undefined, "unavailable"],
  ["Connection failed: error sending request", undefined, "unavailable"],
  ["API Error: 400 nope", 400, "crashed"],
])("%s (%s) is %s", (message, status, how) => {
  expect(failure(message, status)).toEqual({ how, cause: expect.stringContaining(message) });
});

test.each([
  ["usage", "You’ve hit your usage limit. Visit the settings to purchase more credits or try again later."],
  ["usage", "You've hit your 5-hour limit · resets 5:08pm (UTC)", 429],
  ["usage", "You're out of extra usage · resets 5pm (UTC)", 429],
  ["usage", "[API Error: You have exhausted your daily quota on this model.]"],
  ["usage", "Server requested 7200s retry delay (max: 60s). 429 slow down"],
  ["rate", "API Error: Request rejected (429) · too many requests for this API key", 429],
  ["rate", "Server is temporarily limiting requests (not your usage limit)"],
  ["rate", "exceeded retry limit, last status: 429 Too Many Requests", 429],
  ["rate", "Rate limit reached. Add a payment method at https://platform.openai.com/account/billing.", 429],
  ["rate", `${GOOGLE} Quota exceeded for metric: requests, limit: 15 Please retry in 34.5s.`],
  ["rate", "Quota exceeded for aiplatform.googleapis.com/generate_content_requests_per_minute", 429],
  ["credit", `${GOOGLE} Quota exceeded for metric: requests, limit: 0 Please retry in 34.5s.`],
  ["credit", "You exceeded your current quota, please check your plan and billing details.", 429],
  ["credit", "Quota exceeded. Check your plan and billing details."],
  ["credit", "Credit balance is too low", 400],
  ["credit", "Your workspace is out of credits. Add credits to continue."],
  ["credit", "You hit your spend cap set in your workspace. Increase your spend cap to continue."],
  ["credit", "You've hit your monthly spend limit.", 429],
  ["credit", "Payment Required", 402],
  ["login", "Not logged in · Please run /login"],
  ["login", "Missing environment variable: `SCRIPTED_KEY`."],
  ["login", "Your access token could not be refreshed. Please log out and sign in again."],
  ["login", "API key not valid. Please pass a valid API key.", 400],
])("the provider has refused for %s: %s", (refused, message, status = undefined) => {
  const how = refused === "usage" || refused === "rate" ? "unavailable" : "unusable";

  expect(failure(message, status)).toMatchObject({ how, refused });
});

test.each([
  ["resets 5:08pm (UTC)", "2027-01-04T17:09:00Z"],
  ["resets 12am (Asia/Shanghai)", "2027-01-04T16:01:00Z"],
  ["resets 9am (Europe/Berlin)", "2027-01-05T08:01:00Z"],
  ["resets 3pm (UTC)", "2027-01-04T15:01:00Z"],
  ["resets Mar 15 at 12pm (America/New_York)", "2027-03-15T16:01:00Z"],
  ["or try again at Jan 9th, 2027 7:30 AM.", "2027-01-09T07:31:00"],
  ["You will regain access on 2027-02-01 at 00:00 UTC.", "2027-02-01T00:00:00Z"],
  ['{"resets_at":1799082532}', "2027-01-04T17:08:52Z"],
  ["Your quota will reset after 2h3m4s.", "2027-01-04T17:11:34Z"],
  ["It will reset in 2 days 3 hours. To continue", "2027-01-06T18:09:30Z"],
  ["Try again in ~42 min.", "2027-01-04T15:51:30Z"],
  ["Please try again in 250ms.", "2027-01-04T15:08:30.250Z"],
  ["resets 5pm (No/Where)", undefined],
  ["Try again in 99999999 days.", undefined],
])("a limit that says %j has ended by %s", (words, time) => {
  expect(failure(`You've hit your usage limit. ${words}`).until).toBe(time && Date.parse(time));
});

test("a time that has passed today is not taken for tomorrow's, from a host that would name the date", () => {
  expect(failure("You’ve hit your usage limit. Try again at 12:00 AM.").until).toBeLessThan(NOW + 60_000);
});

test("a cloud's credentials are not mended by the host's login", () => {
  expect(failure("AWS credentials expired or invalid", 403).cause).toMatch(/^Renew your credentials for AWS/);
  expect(failure("no", 401).cause).toMatch(/^Log in with `host login`/);
});
