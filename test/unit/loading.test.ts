/** What an entry point loads, by the bundler's account. */
import { relative } from "node:path";
import { rolldown } from "rolldown";
import { expect, test } from "vitest";

/** Our own files, and the packages and modules of Node that they name. Unused ones count, since Node loads them too. */
async function loadedBy(input: string) {
  const loaded = new Set<string>();
  const external = (id: string) => {
    const isOurs = /^[./]/.test(id) || id === input;
    if (!isOurs) loaded.add(id);
    return !isOurs;
  };
  const moduleParsed = ({ id }: { id: string }) => void loaded.add(relative(".", id));
  const bundle = await rolldown({ input, external, plugins: [{ name: "list", moduleParsed }] });
  await bundle.generate().finally(() => bundle.close());
  return [...loaded];
}

const foreign = (names: string[]) => names.filter((name) => !name.startsWith("shared/"));

test("the vocabulary loads nothing of Node and no package, so the browser can load it", async () => {
  expect(foreign(await loadedBy("shared/api/core/vocabulary.ts"))).toEqual([]);
  expect(foreign(await loadedBy("shared/api/core/values.ts"))).toEqual(["node:crypto"]);
});

test("the functions write status without loading the remedies", async () => {
  const loaded = await loadedBy("functions/index.ts");
  expect(loaded).toContain("shared/status/conditions.ts");
  expect(loaded.filter((name) => name.includes("/remedies/"))).toEqual([]);
});
