/** The values that several schemas share. */
import * as z from "zod/mini";
import type { Change } from "../../fields/change.ts";
import { isObject, type Json, type JsonObject } from "../../spec/json.ts";

export const text = z.string();
export const texts = z.array(text);
export const number = z.number();
export const maybeText = z.optional(text);
export const maybeTexts = z.optional(texts);
export const maybeNumber = z.optional(number);
export const flag = z.optional(z.boolean());
export const yes = z.optional(z.literal(true));
export const textMap = z.record(text, text);

/** A word from a list that differs between releases, such as a reason. A word that this release lacks is still read. */
export const word = <T extends string>(): z.ZodMiniType<T, T> => z.custom<T>((value) => typeof value === "string");

/** A body comes from `JSON.parse`, so whatever it holds is JSON. */
const json = z.custom<Json>();
export const maybeJson = z.optional(json);
export const jsonObject = z.custom<JsonObject>(isObject);

export const change = z.toZod<Change>()(z.object({ path: text, from: json, to: json }));

/** What a strategy and a rule have beside their `spec`. */
export const fleetObject = { name: text, labels: z.optional(textMap), owner: maybeText };
