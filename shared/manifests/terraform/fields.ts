import { getAt, type Json, type JsonObject, leavesOf, listOf, objectOf, without } from "../../spec/json.ts";
import { isOthersLabel } from "../../fields/chosen.ts";
import { LATER_RULES, PROVIDER_RULES } from "../provider/fields.ts";
import { type FieldTable, mergeRules, type Rule, words } from "../translation/rules.ts";
import { isMark } from "./withheld.ts";

const OUTPUT: Rule = { gives: "nothing, since the provider only reports it" };

/** Providers 3 to 7. Any other attribute that has the name of a field of GKE's is that field. */
export const TERRAFORM_FIELDS: FieldTable = {
  spell: (key) => key.replace(/_([a-z\d])/g, (_, first: string) => first.toUpperCase()),
  lacks: {},
  rules: mergeRules(mergeRules(PROVIDER_RULES, LATER_RULES), {
    NodeConfig: { effectiveTaints: OUTPUT, hostMaintenancePolicy: { dropped: "only GKE's beta API can set this" } },
    Fleet: { membershipId: OUTPUT, membershipLocation: OUTPUT },
    MaintenancePolicy: { recurringMaintenanceWindow: "window.recurringMaintenanceWindow" },
    SandboxConfig: { sandboxType: { to: "type", values: { gvisor: "GVISOR" } } },
    WorkloadIdentityConfig: { identityNamespace: "workloadPool" },
    WorkloadMetadataConfig: {
      nodeMetadata: {
        to: "mode",
        values: { GKE_METADATA_SERVER: "GKE_METADATA", EXPOSE: "GCE_METADATA", SECURE: null, UNSPECIFIED: null },
      },
    },
  }),
};

/** Attributes that name the resource, steer Terraform, or only report. `master_auth` holds credentials. */
const NO_SETTINGS = words(`id name name_prefix project location region zone cluster
  deletion_policy deletion_protection ignore_node_count_changes remove_default_node_pool skip_node_pool_refresh timeouts
  additional_zones desired_emulated_version effective_labels emulated_version endpoint instance_group_urls
  label_fingerprint managed_instance_group_urls master_auth master_version node_pool operation self_link
  services_ipv4_cidr terraform_labels tpu_ipv4_cidr_block`);

/** `terraform_labels` adds the provider's `default_labels`, but does not say which of its values are sensitive. */
function labelsOf({ resource_labels: own, terraform_labels: all }: JsonObject): Json {
  if (isMark(own)) return own;
  const labels = Object.entries({ ...objectOf(all), ...objectOf(own) });
  return Object.fromEntries(labels.filter(([key]) => !isOthersLabel(key)));
}

/** The attributes that may become fields of a spec. */
export function settingsOf(values: JsonObject): JsonObject {
  // Provider 4 has this flag beside the block that replaces it.
  const older = listOf(values.binary_authorization).length > 0 ? ["enable_binary_authorization"] : [];
  const labelled = values.resource_labels || values.terraform_labels ? { resource_labels: labelsOf(values) } : {};
  return { ...without(values, ...NO_SETTINGS, ...older), ...labelled };
}

/** What GKE reports for beta features that nobody asked for. */
const BETA_DEFAULTS = new Map<string, Json>([
  ["cluster_telemetry", "ENABLED"],
  ["protect_config", "BASIC"],
]);

/** Whether an attribute for which GKE's v1 API has no field asks for anything. */
export function isInUse(key: string, value: Json | undefined): boolean {
  if (Array.isArray(value)) return value.some((member) => isInUse(key, member));
  if (typeof value === "object" && value !== null)
    return getAt(value, ["disabled"]) !== true && leavesOf(value).some(([, leaf]) => isInUse(key, leaf));
  return Boolean(value) && value !== BETA_DEFAULTS.get(key) && !/UNSPECIFIED$|^DISABLED$/.test(String(value));
}
