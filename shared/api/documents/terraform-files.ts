/** Tells Terraform's files from manifests. This module is apart from `manifests.ts`, whose readers take time to load. */
export { FAULTS, isCodeFile, isSavedPlan, isStateFile, mayBeTerraform } from "../../manifests/terraform/recognise.ts";
