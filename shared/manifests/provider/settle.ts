import { getAt, listOf } from "../../spec/json.ts";
import { isZone } from "../../spec/names.ts";
import type { Candidate } from "../objects/candidate.ts";
import { valueAt, warn } from "../objects/item.ts";
import { dropField, isOn, setField, settle, specSource } from "../translation/settle.ts";

/** Terraform's provider lists only a zonal cluster's additional zones. */
export function addOwnZone(candidate: Candidate): void {
  const [zone = "", others] = [candidate.id?.location, listOf(getAt(candidate.spec, "locations"))];
  if (candidate.kind !== "Cluster" || !isZone(zone) || others.length === 0 || others.includes(zone)) return;
  setField(candidate, "locations", [...others, zone], specSource(candidate, "locations"));
}

/** Helm charts and Terraform modules switch a GPU off with a count of 0. */
function dropIdleAccelerators(candidate: Candidate): void {
  const path = `${candidate.kind === "Cluster" ? "nodeConfig" : "config"}.accelerators`;
  const all = listOf(getAt(candidate.spec, path));
  const used = all.filter((accelerator) => Number(getAt(accelerator, "acceleratorCount")) !== 0);
  if (used.length === all.length) return;
  if (used.length === 0) dropField(candidate, path, "a count of 0 means no accelerator");
  else setField(candidate, path, used, specSource(candidate, path));
}

/** An empty group is the provider's way to switch Google Groups off. */
function readEmptyGroup(candidate: Candidate): void {
  const block = "authenticatorGroupsConfig";
  if (!isOn(candidate, `${block}.enabled`)) return;
  const source = specSource(candidate, block);
  const written = [valueAt(candidate.item, source)].flat()[0];
  if (getAt(written, "securityGroup") === "") setField(candidate, `${block}.enabled`, false, source);
}

/** The provider switches Workload Identity off for an empty pool. Here `""` is unset, which would go unnoticed. */
function warnOfEmptyWorkloadPool(candidate: Candidate): void {
  const source = specSource(candidate, "workloadIdentityConfig");
  const written = [valueAt(candidate.item, source)].flat()[0];
  if (getAt(written, "workloadPool") !== "" || getAt(candidate.spec, "workloadIdentityConfig")) return;
  warn(
    candidate.item,
    source,
    'workloadPool: "" is read as unset; only in a native manifest does it switch Workload Identity off',
  );
}

/** Gives values the meaning that they have in Terraform's provider, on which Config Connector and Crossplane are built. */
export function settleAsProvider(candidate: Candidate): Candidate {
  addOwnZone(candidate);
  dropIdleAccelerators(candidate);
  readEmptyGroup(candidate);
  warnOfEmptyWorkloadPool(candidate);
  return settle(candidate);
}
