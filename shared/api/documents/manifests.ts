/** Reading manifests in every dialect, and preparing them for print. */
export { withPolicy } from "../../manifests/overrides.ts";
export { readManifests } from "../../manifests/read.ts";
export { removalsOf } from "../../manifests/terraform/handover.ts";
