import { expect, test } from "vitest";
import { printData, printList } from "../../cli/render/data.ts";
import { pollInterval } from "../../cli/session/waiting.ts";

async function printed(print: (context: never) => Promise<void>) {
  let text = "";
  const write = (chunk: string, done?: () => void) => ((text += chunk), done?.());
  await print({ terminal: { stdout: { write }, print: () => {} } } as never);
  return text;
}

const LISTS = [
  [],
  [{ id: "a" }],
  [
    { id: "a", waves: [{ name: "x\u001b" }] },
    { id: "b", waves: [] },
  ],
];

test.each(["json", "yaml"].flatMap((output) => LISTS.map((items) => ({ output, items }))))(
  "a list that is printed item by item is the same $output as one that is printed whole",
  async ({ output, items }) => {
    async function* oneByOne() {
      yield* items;
    }
    const whole = await printed((context) => printData(context, { output } as never, items));
    expect(whole).toMatch(/\S/);
    expect(await printed((context) => printList(context, { output } as never, oneByOne()))).toBe(whole);
  },
);

test("a wait rests four times as long as its last look took, and at least two seconds on a deployment", () => {
  const after = (took: number) =>
    pollInterval({ installation: { kind: "cloud" }, clock: { now: () => took } } as never, 0);
  expect([after(10), after(3000)]).toEqual([2000, 12_000]);
  expect(after(3_600_000)).toBeLessThanOrEqual(60_000);
});
