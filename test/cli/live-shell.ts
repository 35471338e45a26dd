import { join } from "node:path";
import { setTimeout } from "node:timers/promises";
import { onTestFinished } from "vitest";
import { startStack } from "../../infra/local/stack.ts";
import { close, PARENT, scratchFolder, SHOP, shell } from "./shell.ts";

/** The whole local stack, fast, with the simulator's REST routes as the Cloud console. */
export async function liveShell() {
  const cwd = scratchFolder();
  const stack = await startStack({ stateDir: join(cwd, ".gker"), backend: "embedded", speed: 3000, log: () => {} });
  onTestFinished(() => stack.close());
  const { store, queue, gke } = stack;
  const tools = shell(
    { connect: async () => ({ store, queue, close }), connectGke: async () => ({ gke, close }) },
    cwd,
  );
  const rest = restClient(stack.restUrl);

  /** Sends a write as someone in the Cloud console would, and waits for its operation. */
  async function byHand(path: string, body: object) {
    const { name } = await rest(`/v1/${path}`, body);
    while ((await rest(`/v1/${PARENT}/operations/${name}`)).status !== "DONE") await setTimeout(10);
  }
  async function setLabels(labels: object) {
    const { resourceLabels, labelFingerprint } = await rest(`/v1/${SHOP}`);
    await byHand(`${SHOP}:setResourceLabels`, { resourceLabels: { ...resourceLabels, ...labels }, labelFingerprint });
  }
  const phases = async (choice = "") => phasesOf((await tools.gker(`get ${choice} -o json`)).json());
  return { ...tools, store, queue, rest, byHand, setLabels, phases, writes: () => ourWrites(rest) };
}

export const restClient = (url: string) => async (path: string, body?: object) => {
  const post = body && { method: "POST", headers: { "content-type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(`${url}${path}`, post);
  const text = await response.text();
  if (!response.ok) throw new Error(`${path}: ${text}`);
  return JSON.parse(text);
};

/** The writes that the reconciler sent, accepted or not. */
export async function ourWrites(rest: ReturnType<typeof restClient>) {
  const calls: { rpc: string; write: boolean; via: string }[] = await rest("/_sim/calls");
  return calls.filter(({ write, via }) => write && via === "grpc").map(({ rpc }) => rpc);
}

export const phasesOf = (statuses: { resource: string; phase: string }[]) =>
  Object.fromEntries(statuses.map(({ resource, phase }) => [resource.split("/").at(-1), phase]));
