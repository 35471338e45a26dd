import { expect, onTestFinished, test } from "vitest";
import { awaitingWorld, openConsole } from "../console/support.ts";
import { close, shell } from "./shell.ts";

test("gker ui prints its address, serves the installation until Ctrl-C, and then lets go of the store", async () => {
  const world = await awaitingWorld();
  const taken = await openConsole(world);
  const { port } = new URL(taken.origin);
  const interrupt = new AbortController();
  onTestFinished(() => interrupt.abort());
  let connections = 0;
  const { gker } = shell({
    catchInterrupt: () => interrupt.signal,
    connectGke: async () => ({ gke: world.ports.gke, close }),
    async connect() {
      connections++;
      return { ...world.ports, watch: world.watch, close: async () => void (connections -= 1) };
    },
  });
  const line = `ui --host-project acme-ops --read-only --port ${port} -o json`;
  expect(await gker(line)).toMatchObject({ code: 1, err: expect.stringContaining(`Port ${port} is in use`) });
  await taken.close();

  let printed = "";
  const running = gker(line, { onOutput: (text) => (printed += text) });
  await expect.poll(() => printed).not.toBe("");
  const url = new URL(JSON.parse(printed).url);
  expect(url.origin).toBe(`http://127.0.0.1:${port}`);
  const { frame } = JSON.parse(await (await fetch(`${url.origin}/api/fleet${url.search}`)).text());
  expect(frame).toMatchObject({ user: "ana", readOnly: true, counts: { clusters: 1, attention: 1 } });
  expect(connections).toBe(1);

  interrupt.abort();
  expect([(await running).code, connections]).toEqual([0, 0]);
});
