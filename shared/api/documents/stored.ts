import type { NamedDocument } from "../../spec/document.ts";
import type { JsonObject } from "../../spec/json.ts";
import { checkDocument } from "../../spec/validate.ts";

/** A document as it is stored, or is about to be. It may be invalid. */
export interface RawDocument {
  resource: string;
  data: JsonObject;
}

export function validDocument({ resource, data }: RawDocument): NamedDocument | undefined {
  const checked = checkDocument(resource, data);
  return checked.ok ? { resource, document: checked.document } : undefined;
}

export { POLICY_KEYS } from "../../spec/policy.ts";
