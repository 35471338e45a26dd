import { expect, test } from "vitest";
import { andMore, andMoreInBrackets, someLines, someOf } from "../../shared/spec/counting.ts";

test("a list says how many it leaves out, and nothing when it is whole", () => {
  const names = ["a", "b", "c", "d"];
  expect([someOf(names), someOf(names, 4), someOf(["a"], 3, 5)]).toEqual([
    "a, b, c and 1 more",
    "a, b, c, d",
    "a and 4 more",
  ]);
  expect([someLines(names, 2), someLines(names, 4), someLines(["a"], 1, 3)]).toEqual([
    ["a", "b", "and 2 more"],
    names,
    ["a", "and 2 more"],
  ]);
  expect([andMore(0), andMore(-2), andMore(1, "step"), andMoreInBrackets(2, "pause"), andMoreInBrackets(0)]).toEqual([
    "",
    "",
    " and 1 more step",
    " (and 2 more pauses)",
    "",
  ]);
});
