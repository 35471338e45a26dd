/** Writes the package's two programs to `dist/`: `gker`, and the console's page. */
import { readFileSync } from "node:fs";
import { isAbsolute } from "node:path";
import { build } from "rolldown";

const licenceOf = (name: string): string =>
  `/* This file includes ${name}.\n\n${readFileSync(`node_modules/${name}/LICENSE`, "utf8")}*/`;

// Node pays for each file that it loads, so our modules are joined, with the part of zod that they use.
await build({
  input: ["cli/main.ts", "infra/local/check-state-file.ts"],
  platform: "node",
  external: (id) => !id.startsWith(".") && !isAbsolute(id) && id !== "zod/mini",
  output: {
    dir: "dist/cli",
    cleanDir: true,
    comments: { jsdoc: false },
    postFooter: ({ moduleIds }) => (moduleIds.some((id) => id.includes("/zod/")) ? licenceOf("zod") : ""),
  },
});

await build({
  input: "ui/page/main.tsx",
  platform: "browser",
  tsconfig: "ui/page/tsconfig.json",
  output: { file: "dist/page/app.js", minify: true, postBanner: licenceOf("preact") },
});
