/** The record of writes that a report gives as evidence. */
import type { WriteRpc } from "../../shared/fields/rule.ts";
import type { Gke, GkeError } from "../../shared/reconcile/ports.ts";
import { type JsonObject, textOf } from "../../shared/spec/json.ts";

export interface Call {
  rpc: WriteRpc;
  request: JsonObject;
  /** The operation as the reply showed it. */
  operation?: { name: string; type: string; status: string };
  error?: GkeError;
}

/** A port that adds each write, with GKE's answer, to `calls`. */
export function recording(gke: Gke, calls: Call[]): Gke {
  return {
    ...gke,
    async write(rpc, request) {
      const result = await gke.write(rpc, request);
      if (result.ok) {
        const { name, operationType, status } = result.value;
        const operation = { name: textOf(name), type: textOf(operationType), status: textOf(status) };
        calls.push({ rpc, request, operation });
      } else calls.push({ rpc, request, error: result.error });
      return result;
    },
  };
}
