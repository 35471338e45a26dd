/** `1.35.6-gke.1127000` as four numbers. A floor may have fewer; `latest` and `-` have none. */
const versionParts = (version: string): number[] =>
  /^\d+\.\d+/.test(version) ? (version.match(/\d+/g) ?? []).slice(0, 4).map(Number) : [];

export const isFloor = (version: string): boolean => versionParts(version).length > 0;
export const minorOf = (version: string): number => versionParts(version)[1] ?? 0;
export const minorName = (minor: number): string => `1.${minor}`;

export function compareVersions(a: string, b: string): number {
  const [left, right] = [versionParts(a), versionParts(b)];
  for (let index = 0; index < 4; index++) {
    const gap = (left[index] ?? 0) - (right[index] ?? 0);
    if (gap !== 0) return gap;
  }
  return 0;
}

export const meetsFloor = (version: string, floor: string): boolean => compareVersions(version, floor) >= 0;

export const hasPrefix = (version: string, prefix: string): boolean =>
  versionParts(prefix).every((part, index) => versionParts(version)[index] === part);
