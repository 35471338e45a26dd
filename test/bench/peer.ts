/** Terraform's Google provider under OpenTofu, pointed at the simulator. */
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { succeeded } from "./processes.ts";
import type { RemoteSimulator } from "./simulator.ts";

const TOOLS = resolve(import.meta.dirname, "../../.tools");

export const peerMissing = existsSync(join(TOOLS, "installed"))
  ? undefined
  : "OpenTofu and the Google provider are not installed: run .ci/install-tools";

/** Initialises a configuration of `files` in `folder`, and gives a function that runs `tofu` there. */
export async function openPeer(simulator: RemoteSimulator, folder: string, files: Record<string, string>) {
  if (peerMissing) throw new Error(peerMissing);
  const google = {
    access_token: "simulated",
    container_custom_endpoint: `http://${simulator.rest}/v1/`,
    compute_custom_endpoint: `http://${simulator.rest}/compute/v1/`,
  };
  mkdirSync(folder, { recursive: true });
  for (const [name, text] of Object.entries({
    ...files,
    "provider.tf.json": JSON.stringify({ provider: { google } }),
  })) {
    writeFileSync(join(folder, name), text);
  }
  // Even with a token, the provider looks for the metadata server and for Google's user-info host.
  const env = {
    HOME: folder,
    GCE_METADATA_HOST: simulator.stub,
    HTTPS_PROXY: `http://${simulator.stub}`,
    NO_PROXY: "127.0.0.1",
    CHECKPOINT_DISABLE: "1",
    TF_IN_AUTOMATION: "1",
    TF_CLI_ARGS: "-no-color",
  };
  const tofu = (...args: string[]) =>
    simulator.ask("run", { argv: [join(TOOLS, "env/bin/tofu"), ...args], cwd: folder, env });
  succeeded(await tofu("init", `-plugin-dir=${join(TOOLS, "plugins")}`));
  return tofu;
}

export function peerVersions() {
  const installed = readFileSync(join(TOOLS, "installed"), "utf8");
  const versionOf = (name: string) => new RegExp(`${name}=(\\S+)`).exec(installed)?.[1];
  return `OpenTofu ${versionOf("opentofu")} and provider ${versionOf("terraform-provider-google")}`;
}
