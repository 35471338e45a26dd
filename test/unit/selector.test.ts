import fc from "fast-check";
import { expect, test } from "vitest";
import { formatSelector, matchesSelector, parseSelector } from "../../shared/spec/selector.ts";

const LABELS = { prod: { env: "prod", wave: "1" }, dev: { env: "dev" }, blank: { env: "" }, bare: {} };

test.each([
  ["env=prod", "prod"],
  [" env == prod ", "prod"],
  ["env=", "blank"],
  ["env!=prod", "dev blank bare"],
  ["env in (prod, dev)", "prod dev"],
  ["env in(dev,)", "dev blank"],
  ["env notin (prod,dev)", "blank bare"],
  ["env", "prod dev blank"],
  ["! env", "bare"],
  ["env in (prod,dev),!wave,env!=x", "dev"],
  ["constructor", ""],
])("%j chooses %j", (text, chosen) => {
  const selector = parseSelector(text);
  const matches = Object.entries(LABELS).filter(([, labels]) => selector && matchesSelector(selector, labels));
  expect([selector !== undefined, matches.map(([name]) => name).join(" ")]).toEqual([true, chosen]);
});

test.each([
  "",
  "a=1,",
  "=1",
  "!a=1",
  "a!==1",
  "a b",
  "a in b",
  "a in (b",
  "a in (b) c",
  "a IN (b)",
  "a>1",
  "!",
  "in (a)",
])("%j is refused", (text) => expect(parseSelector(text)).toBeUndefined());

const PIECES = ["a", "b", " ", "=", "!", "!=", ",", "(", ")", " in (", " notin (", "\n"];
const texts = fc.array(fc.constantFrom(...PIECES), { maxLength: 9 }).map((pieces) => pieces.join(""));

test("a list of KEY=VALUE means those equalities, whatever else its text holds", () => {
  const pairs = fc.array(
    fc.tuple(
      texts.map((text) => `k${text.replace(/[=!\s,]/g, "")}`),
      texts.map((text) => text.replaceAll(",", "")),
    ),
    { minLength: 1 },
  );
  fc.assert(
    fc.property(pairs, (given) => {
      expect(parseSelector(given.map((pair) => pair.join("==")).join(","))).toEqual(
        given.map(([key, value]) => ({ key, values: [value.trim()], negated: false })),
      );
    }),
    { seed: 1 },
  );
});

test("a selector is written as text that reads the same", () => {
  fc.assert(
    fc.property(texts, (text) => {
      const selector = parseSelector(`a${text}`);
      if (selector) expect(parseSelector(formatSelector(selector))).toEqual(selector);
    }),
    { seed: 1, numRuns: 5000 },
  );
});
