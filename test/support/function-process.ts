import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

/**
 * The framework's own command, as the buildpack runs it. It has no flag for the address and would listen on every
 * interface, so `listen` is bound to 127.0.0.1 first. On request the process lists the CommonJS and ES modules it loaded.
 */
const PRELOAD = `
  import { registerHooks } from "node:module";
  // An import of node:http would also load fetch, and add its time to a cold start.
  const { Server } = process.getBuiltinModule("node:http");
  const listen = Server.prototype.listen;
  Server.prototype.listen = function (_, ready) {
    return listen.call(this, 0, "127.0.0.1", () => (ready?.(), process.send(this.address().port)));
  };
  const loaded = [];
  if (process.env.LIST_MODULES) registerHooks({ load: (url, context, next) => (loaded.push(url), next(url, context)) });
  process.on("message", () => process.send(loaded)).on("disconnect", () => process.exit());`;

/** Starts one function of the installed bundle in `folder`, with no environment but `env`. */
export async function startFunction(folder: string, target: string, env: Record<string, string>) {
  const args = [
    "--import",
    `data:text/javascript,${encodeURIComponent(PRELOAD)}`,
    "node_modules/.bin/functions-framework",
  ];
  const child = spawn(process.execPath, args, {
    cwd: folder,
    env: { NODE_ENV: "production", METADATA_SERVER_DETECTION: "none", FUNCTION_TARGET: target, ...env },
    stdio: ["ignore", "pipe", "pipe", "ipc"],
  });
  const lines: string[] = [];
  for (const input of [child.stdout, child.stderr])
    if (input) createInterface({ input }).on("line", (line) => lines.push(line));
  const ended = once(child, "close");
  const [port] = await Promise.race([once(child, "message"), ended.then(() => [])]);
  if (!port) throw new Error(`${target} did not start:\n${lines.join("\n")}`);
  return {
    address: `127.0.0.1:${port}`,
    pid: child.pid,
    lines,
    /** What it has loaded, with the files that were joined in each file of the bundle. It needs LIST_MODULES in `env`. */
    async modules(): Promise<string[]> {
      child.send("modules");
      const [urls]: string[][] = await once(child, "message");
      return urls.flatMap((url) =>
        url.startsWith("file:") && !url.includes("/node_modules/")
          ? (readFileSync(fileURLToPath(url), "utf8").match(/(?<=^\/\/ )\S+\.(ts|c?js|json)$/gm) ?? [])
          : url,
      );
    },
    async close() {
      child.kill("SIGKILL");
      await ended;
    },
  };
}
