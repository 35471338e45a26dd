/** Reading what the store or GKE threw, for the front ends. */
export { codeOf } from "../../gcp/clients/errors.ts";
export { CODE, isApiDisabled, messageOf } from "../../reconcile/errors.ts";
