/** No other test reaches the code that fetches a token, since emulators need none. */
import { execFile } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { build } from "rolldown";
import { expect, onTestFinished, test } from "vitest";
import { googlePackages } from "../../scripts/bundle-packages.ts";

const PROGRAM = `import { createClients } from ${JSON.stringify(resolve("shared/gcp/clients/create.ts"))};
const auth = await createClients("acme", "google").auth();
console.log((await auth.getRequestHeaders()).get("authorization"));`;

test("Google's packages, once joined and minified, get a token from a stand-in for the metadata server", async () => {
  const folder = mkdtempSync(join(tmpdir(), "gker-credentials-"));
  const server = createServer(({ url = "" }, response) => {
    response.writeHead(url.includes("/token") ? 200 : 404, { "metadata-flavor": "Google" });
    response.end(JSON.stringify({ access_token: "from-the-stand-in", expires_in: 3600 }));
  });
  onTestFinished(() => {
    server.close();
    rmSync(folder, { recursive: true });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  writeFileSync(join(folder, "entry.js"), PROGRAM);
  await build({
    input: join(folder, "entry.js"),
    platform: "node",
    plugins: [googlePackages],
    output: { dir: join(folder, "out"), entryFileNames: "main.mjs", chunkFileNames: "[hash].mjs", minify: true },
  });

  const env = {
    HOME: folder,
    METADATA_SERVER_DETECTION: "assume-present",
    GCE_METADATA_HOST: `127.0.0.1:${(server.address() as AddressInfo).port}`,
  };
  const { stdout } = await promisify(execFile)(process.execPath, [join(folder, "out/main.mjs")], { env });
  expect(stdout).toBe("Bearer from-the-stand-in\n");
});
