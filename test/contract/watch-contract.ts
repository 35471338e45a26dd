import { expect, onTestFinished, test } from "vitest";
import type { Store, Watch } from "../../shared/reconcile/ports.ts";
import { FLEET_KEY } from "../../shared/reconcile/records.ts";

const clusterNamed = (name: string) => `projects/acme/locations/us-central1/clusters/${name}`;
const ROLLOUT = "rolloutStrategies/fleet/rollouts/0a1b2c3d";

export function watchContract(open: () => { store: Store; watch: () => Promise<Watch> }) {
  test("a watch gives each key that was written since it began, and not those of sweeps", async () => {
    const { store, watch } = open();
    async function put(collection: Parameters<Store["write"]>[0], key: string, project = "acme") {
      const old = await store.read(collection, key);
      const envelope = { format: 1, key, project, body: `${old?.body ?? ""}x` };
      expect((await store.write(collection, key, envelope, { expected: old?.version })).kind).toBe("written");
    }
    await put("state", clusterNamed("earlier"));
    const watching = await watch();
    onTestFinished(() => watching.close());
    async function expectChanges(...keys: string[]) {
      const seen = new Set<string>();
      const all = () => ([watching.changes()].flat().forEach((key) => seen.add(key)), [...seen].sort());
      await expect.poll(all, { timeout: 20_000 }).toEqual(keys.sort());
    }
    expect(watching.changes()).toEqual([]);

    await put("sweeps", FLEET_KEY);
    await put("state", clusterNamed("a"));
    await put("controls", clusterNamed("b"));
    await put("rollouts", ROLLOUT, "OPEN");
    await expectChanges(clusterNamed("a"), clusterNamed("b"), ROLLOUT);

    await put("controls", FLEET_KEY);
    await put("rollouts", ROLLOUT, "OVER");
    await expectChanges(FLEET_KEY, ROLLOUT);
  });
}
