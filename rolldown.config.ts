// Bundles the console's page, so that the package serves it with no build step and no other host.
import { readFileSync } from "node:fs";
import { defineConfig } from "rolldown";

export default defineConfig({
  input: "ui/page/main.tsx",
  platform: "browser",
  tsconfig: "ui/page/tsconfig.json",
  output: {
    file: "dist/page/app.js",
    minify: true,
    postBanner: `/* This file includes Preact.\n\n${readFileSync("node_modules/preact/LICENSE", "utf8")}*/`,
  },
});
