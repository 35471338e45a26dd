/** Writes the pages of docs/reference: `npm run reference`. A test fails while one is out of date. */
import { writeFileSync } from "node:fs";
import { cliReference } from "./cli.ts";
import { fieldReference } from "./fields.ts";
import { limitReference } from "./limits.ts";
import { moduleReference } from "./module.ts";
import { reasonReference } from "./reasons.ts";

export const REFERENCES: Record<string, () => string> = {
  "cli.md": cliReference,
  "fields.md": fieldReference,
  "limits.md": limitReference,
  "module.md": moduleReference,
  "reasons.md": reasonReference,
};

if (import.meta.main)
  for (const [name, write] of Object.entries(REFERENCES))
    writeFileSync(new URL(`../../docs/reference/${name}`, import.meta.url), write());
