/** The fleet's search: words, and label selectors as `-l` takes them. All of its terms must hold. */
import { idOf, matchesSelector, parseSelector, poolName } from "../../../shared/api/core/vocabulary.ts";
import type { ClusterRow } from "../../protocol/fleet.ts";

export type RowTest = (row: ClusterRow) => boolean;

interface Searched {
  words: string;
  /** Every full name has "projects" and "clusters" in it, so only a word with a slash is looked for in these. */
  names: string;
}

function searchedIn(row: ClusterRow): Searched {
  const { cluster, version, channel, phase, message, labels, findings, pools, support } = row;
  const id = idOf(cluster);
  const names = [cluster, ...pools.flatMap((pool) => [`${id.cluster}/${pool}`, poolName(cluster, pool)])];
  const words = [Object.values(id), version, support?.minor, channel, phase, message, Object.values(labels), findings];
  return { words: words.flat().join("\n").toLowerCase(), names: names.join("\n").toLowerCase() };
}

/** Each letter that is typed searches every row. */
const searched = new WeakMap<ClusterRow, Searched>();

function hasWord(row: ClusterRow, word: string): boolean {
  const own = searched.get(row) ?? searchedIn(row);
  searched.set(row, own);
  return own.words.includes(word) || (word.includes("/") && own.names.includes(word));
}

/** A set such as `env in (a, b)`, a comparison such as `env = prod`, or any other run without a space or a comma. */
const TERM = /[^\s,]+\s+(?:not)?in\s*\([^()]*\)|[^\s,=!]+\s+(?:==?|!=)\s*[^\s,]*|!\s*[^\s,]+|[^\s,]+/g;

/** A bare word such as `canary` is both a selector and a word, so a cluster with that label or that text matches. */
function termTest(term: string): RowTest {
  const selector = parseSelector(term);
  const isWord = !selector?.some(({ values, negated }) => values !== undefined || negated);
  return (row) =>
    (selector !== undefined && matchesSelector(selector, row.labels)) || (isWord && hasWord(row, term.toLowerCase()));
}

export const searchTests = (search: string): RowTest[] => (search.match(TERM) ?? []).map(termTest);
