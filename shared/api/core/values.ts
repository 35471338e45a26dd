/** Reading, comparing and showing JSON values, for the front ends. `digest` needs Node, so the browser cannot load this. */
export {
  clip,
  digest,
  getAt,
  listOf,
  objectOf,
  showPath,
  showValue,
  stableText,
  textOf,
  without,
} from "../../spec/json.ts";
