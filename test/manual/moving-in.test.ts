import { expect, test } from "vitest";
import { liveShell } from "../cli/live-shell.ts";
import { PARENT, SHOP } from "../cli/shell.ts";
import { commandsIn } from "./transcript.ts";

const COMMANDS = commandsIn("moving-in.md", /Terraform/);

/** What the old tool made. */
const CLUSTER = {
  name: "shop",
  releaseChannel: { channel: "REGULAR" },
  resourceLabels: { team: "shop" },
  ipAllocationPolicy: { useIpAliases: true },
  nodePools: [
    {
      name: "web",
      initialNodeCount: 2,
      autoscaling: { enabled: true, minNodeCount: 1, maxNodeCount: 4 },
      config: { machineType: "e2-standard-4", diskSizeGb: 50 },
    },
  ],
};

const MANIFESTS = {
  "Config Connector": `
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerCluster
metadata:
  name: shop
  labels: {team: shop}
  annotations:
    cnrm.cloud.google.com/project-id: acme-prod
    cnrm.cloud.google.com/remove-default-node-pool: "true"
spec:
  location: us-central1
  initialNodeCount: 1
  networkingMode: VPC_NATIVE
  releaseChannel: {channel: REGULAR}
---
apiVersion: container.cnrm.cloud.google.com/v1beta1
kind: ContainerNodePool
metadata:
  name: web
  annotations: {cnrm.cloud.google.com/project-id: acme-prod}
spec:
  location: us-central1
  clusterRef: {name: shop}
  nodeCount: 1
  autoscaling: {minNodeCount: 1, maxNodeCount: 4}
  nodeConfig: {machineType: e2-standard-4, diskSizeGb: 50}
`,
  Crossplane: `
apiVersion: container.gcp.upbound.io/v1beta1
kind: Cluster
metadata: {name: shop}
spec:
  forProvider:
    project: acme-prod
    location: us-central1
    initialNodeCount: 1
    removeDefaultNodePool: true
    ipAllocationPolicy: [{}]
    releaseChannel: [{channel: REGULAR}]
    resourceLabels: {team: shop}
---
apiVersion: container.gcp.upbound.io/v1beta1
kind: NodePool
metadata: {name: web}
spec:
  forProvider:
    clusterRef: {name: shop}
    autoscaling: [{minNodeCount: 1, maxNodeCount: 4}]
    nodeConfig: [{machineType: e2-standard-4, diskSizeGb: 50}]
`,
  Rancher: `
apiVersion: gke.cattle.io/v1
kind: GKEClusterConfig
metadata: {name: c-7xk2p, namespace: cattle-global-data}
spec:
  clusterName: shop
  projectID: acme-prod
  region: us-central1
  zone: ""
  googleCredentialSecret: cattle-global-data:cc-abcde
  kubernetesVersion: ""
  maintenanceWindow: ""
  labels: {team: shop}
  ipAllocationPolicy: {useIpAliases: true}
  nodePools:
    - name: web
      initialNodeCount: 1
      autoscaling: {enabled: true, minNodeCount: 1, maxNodeCount: 4}
      config: {machineType: e2-standard-4, diskSizeGb: 50, imageType: ""}
`,
};

test.each(Object.entries(MANIFESTS))(
  "moving in from %s by the manual writes nothing to GKE",
  async (_tool, manifests) => {
    const { gker, save, rest, byHand, writes, phases, setLabels } = await liveShell();
    await byHand(`${PARENT}/clusters`, { cluster: CLUSTER });
    await expect.poll(async () => (await rest(`/v1/${SHOP}`)).status, { timeout: 10_000 }).toBe("RUNNING");
    save("old.yaml", manifests);

    // The old tool's own commands change nothing in GKE: that is what abandoning means.
    const ours = COMMANDS.filter((command) => !command.startsWith("kubectl"));
    expect(ours.length).toBeGreaterThanOrEqual(8);
    for (const command of ours) {
      const [line = "", file] = command.split(" > ");
      if (line.startsWith("gcloud")) {
        save(file!, (await rest("/v1/projects/acme-prod/locations/-/clusters")).clusters);
        continue;
      }
      const { code, out, err } = await gker(line.replace(/^gker /, ""));
      expect(code, `${command}\n${out}${err}`).toBe(0);
      if (line.startsWith("gker plan")) expect(out).toMatch(/No changes\.|and no call to GKE\./);
      if (line.startsWith("gker dev")) expect(err).not.toMatch(/ write /);
      if (file) save(file, out);
    }
    expect(await phases()).toEqual({ shop: "Synced", web: "Synced" });
    expect(await writes()).toEqual([]);

    // And now it does enforce.
    await setLabels({ team: "other" });
    await expect.poll(writes, { timeout: 10_000 }).toEqual(["SetLabels"]);
  },
);
