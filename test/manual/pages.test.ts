/** What holds of every page: its links lead somewhere, its manifests are valid, and its commands exist. */
import { existsSync, globSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { commandGroups } from "../../cli/commands/all.ts";
import { DETAILS } from "../../cli/commands/details.ts";
import { installationFlags } from "../../cli/commands/flags.ts";
import { optionsOf } from "../../cli/commands/row.ts";
import { REFERENCES } from "../../scripts/reference/main.ts";
import { shell } from "../cli/shell.ts";
import { blocks, readPage, wordsOf } from "./transcript.ts";

const ROOT = join(import.meta.dirname, "../..");
const PAGES = globSync(["*.md", "docs/**/*.md"], { cwd: ROOT });
const ROWS = Object.values(commandGroups()).flat();

const read = (path: string) => readFileSync(join(ROOT, path), "utf8");
const withoutBlocks = (page: string) => page.replace(/^ *```[^]*?^ *```/gm, "");
const captures = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found = ""]) => found);

/** As GitHub makes them of headings. */
const anchorsOf = (page: string) =>
  captures(withoutBlocks(page), /^#+ (.*)/gm).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("%s has no broken link", (page) => {
  const links = captures(withoutBlocks(read(page)), /\]\((?!https:)(.*?)\)/g);
  const broken = links.filter((link) => {
    const [file, anchor] = link.split("#");
    const target = file ? join(dirname(page), file) : page;
    return !existsSync(join(ROOT, target)) || (anchor && !anchorsOf(read(target)).includes(anchor));
  });
  expect(broken).toEqual([]);
});

test("the README links to every page", () => {
  expect(PAGES.filter((page) => page !== "README.md" && !read("README.md").includes(`](${page})`))).toEqual([]);
});

test.each(Object.entries(REFERENCES))("reference/%s is up to date: run `npm run reference`", (name, write) => {
  expect(readPage(`reference/${name}`)).toBe(write());
});

test("every whole manifest is valid", async () => {
  const manifests = PAGES.flatMap((page) => blocks(read(page), "yaml")).filter((text) => text.includes("apiVersion"));
  expect(manifests.length).toBeGreaterThan(5);
  for (const stdin of manifests) {
    const { code, err } = await shell().gker("validate -f - --project demo-project", { stdin });
    expect(code, stdin + err).toBe(0);
  }
});

test("every gker command that is quoted or typed has that verb and those flags", () => {
  const texts = [...PAGES.filter((page) => page !== "CHANGELOG.md").map(read), ...Object.values(DETAILS).flat()];
  const lines = texts.flatMap((text) => captures(text, /(?:`|^ *(?:\$ )?)gker +([a-z][^`\n#>]*)/gm));
  expect(lines.length).toBeGreaterThan(200);
  const wrong = lines.filter((line) => {
    const words = wordsOf(line);
    const row = ROWS.find(({ name }) => `${words.join(" ")} `.startsWith(`${name} `));
    const flags = row ? [...optionsOf(row), ...installationFlags()].flatMap(({ short, long }) => [short, long]) : [];
    return !row || words.some((word) => /^--?[a-z]/.test(word) && !flags.includes(word));
  });
  expect(wrong).toEqual([]);
  expect(Object.keys(DETAILS).filter((verb) => !ROWS.some(({ name }) => name === verb))).toEqual([]);
});
