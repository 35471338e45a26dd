import { describe, expect, test } from "vitest";
import { printData } from "../../cli/render/data.ts";
import { noUsage } from "../../shared/manifests/yaml/limits.ts";
import { parseFile } from "../../shared/manifests/yaml/parse.ts";
import { read } from "./support.ts";

function parse(text) {
  const faults = [];
  const roots = parseFile(text, noUsage(), ({ line, message }) => faults.push(`${line}: ${message}`));
  return { values: roots.map(({ value }) => value), faults };
}

const POOL = `apiVersion: gke-reconciler/v1
kind: NodePool
metadata: {location: us-central1, cluster: shop, name: web}
spec:
`;

describe("values", () => {
  test.each([
    ["[1.30, 010, 0x1F, 1e3, True, ~, null]", [1.3, 10, 31, 1000, true, null, null]],
    ["[yes, 2025-01-01, 03:00, 1_000, .inf, .nan, <<]", ["yes", "2025-01-01", "03:00", "1_000", ".inf", ".nan", "<<"]],
    ["[!!str 010, !!int '5', !!int x, !!map [1], !!seq {a: 1}]", ["010", 5, "x", [1], { a: 1 }]],
    ["{010: a, 1.10: b, True: c, ~: d}", { "010": "a", "1.10": "b", True: "c", null: "d" }],
    ['{"<<": {a: 1}, b: !!merge <<, c: !!map }', { "<<": { a: 1 }, b: "<<", c: null }],
    ["[&k a, {*k : b}]", ["a", { a: "b" }]],
    ["[&x 1, *x, &x 2, *x]", [1, 1, 2, 2]],
    ["[&l [{a: 1}, {a: 2, b: 2}], {<<: *l}]", [[{ a: 1 }, { a: 2, b: 2 }], { a: 1, b: 2 }]],
  ])("%s", (text, value) => {
    expect(parse(text)).toEqual({ values: [value], faults: [] });
  });

  test("a map's own keys win over merged ones and come first, and an earlier merge wins over a later", () => {
    const { values } = parse("{<<: {a: 1, b: 1}, b: 2, <<: {a: 3, __proto__: 3}, c: 2}");
    expect(JSON.stringify(values)).toBe('[{"b":2,"c":2,"a":1,"__proto__":3}]');
  });

  test("brackets closed under their keys leave those in text as they are", () => {
    const text = 'a: [[\n  1\n]]\nb: |\n  f() {\n  }\nc: |\n  ]\n  x\nd: "x\n  ] y"\ne: {\n}\n';
    expect(parse(text).values).toEqual([{ a: [[1]], b: "f() {\n}\n", c: "]\nx\n", d: "x ] y", e: {} }]);
  });

  test("nor do they let a stray bracket become part of the value above", () => {
    expect(parse("a: [\n]\nb: x\n}\n")).toEqual({ values: [], faults: [expect.stringMatching(/^4: not valid YAML/)] });
  });
});

describe("lines", () => {
  test("every repeated key, unknown tag and unknown alias of a document is reported", () => {
    expect(
      parse("# first\n---\na: 1\na: 2\nb: !env x\nc: *d\ne: !%ff y\nf: *g\na: 3\n").faults.sort((a, b) =>
        a.localeCompare(b),
      ),
    ).toEqual([
      '4: the key "a" is repeated, first on line 3; keep one',
      expect.stringMatching(/^5: tags are not supported/),
      expect.stringMatching(/^6: no anchor above/),
      expect.stringMatching(/^7: tags are not supported/),
      expect.stringMatching(/^8: no anchor above/),
      '9: the key "a" is repeated, first on line 3; keep one',
    ]);
  });

  test.each([
    ["a: 1\n<<: 5", "2: << takes a map or a list of maps"],
    ["a: 1\n<<: [{b: 1}, c]", "2: << takes a map or a list of maps"],
    ["a: &x 1\nb: &x [*x]", "2: no anchor above"],
    ['```json\n{\n"a": 1}', "1: not valid YAML or JSON: a Markdown fence"],
    ["a: 1\n  b: 2", "2: not valid YAML or JSON: the indentation is wrong"],
    ["a: 'x\nb: 1\nc: 2", "2: not valid YAML or JSON: a quote or bracket is not closed"],
    ['{"a": "x"\n"b": 1}', "2: not valid YAML or JSON: a comma is missing"],
    ['{\n "a": [\n  {\n   "b": 1\n  }\n  {"b": 2}\n ]\n}', "6: not valid YAML or JSON: a comma is missing"],
    ['{\n"m": {\n"a":\n"c": "d"\n}\n},\n"z": 1\n}', "4: not valid YAML or JSON: a comma is missing"],
    ['{\n"a": "b,\n"c": "d"\n}', "3: not valid YAML or JSON: a quote or bracket is not closed"],
    ["a:\n  b: |\n    c\n\td: e\n    f", "4: not valid YAML or JSON: tabs cannot indent"],
    ["a:\n  b: {c: d}: e", "2: not valid YAML or JSON: the indentation is wrong"],
    ["a: 1\nb: \u001b[0m", "2: not valid YAML or JSON: there is a control character"],
  ])("%j is refused, and the next document is read", (text, fault) => {
    const { values, faults } = parse(`${text}\n---\nz: 1`);
    expect([values.at(-1), faults]).toEqual([{ z: 1 }, [expect.stringContaining(fault)]]);
  });

  test("a merged field has the line of its key, and an alias in a list its own line", () => {
    const text = `${POOL}  config:
    labels: &labels
      team: shop
    tags:
      - web
      - *labels
  management:
    <<: *labels
`;
    const lines = Object.fromEntries(read(text).errors.map(({ path, line }) => [path, line]));
    expect(lines).toEqual({ "spec.config.tags[1]": 10, "spec.management.team": 7 });
  });

  test("a merged or aliased number keeps its spelling", () => {
    const text = `${POOL}  config: {labels: &l {a: &n 007}, metadata: {<<: *l, b: *n}}`;
    expect(read(text).documents[0].document.spec.config.metadata).toEqual({ a: "007", b: "007" });
  });
});

test.each(["yaml", "json"])("what -o %s prints reads back the same", async (output) => {
  const texts = [
    "1.30",
    "010",
    "yes",
    "~",
    "",
    "<<",
    "*a",
    "a\n---\nb",
    "}\n]\n",
    "%YAML 1.1",
    "\ufeff",
    "\ufffd",
    "\0",
  ];
  const value = { texts, keys: Object.fromEntries(texts.map((text) => [text, 1])) };
  let printed = "";
  await printData({ terminal: { print() {}, stdout: { write: (text) => (printed += text) } } }, { output }, value);
  expect(parse(printed)).toEqual({ values: [value], faults: [] });
});
