/** The page and its filters live after the `#`, as in `#/fleet?phase=Stalled`, so that the token before it stays. */
import { useEffect, useState } from "preact/hooks";

export interface Address {
  page: string;
  /** Of the cluster or the rollout. */
  name: string;
  query: URLSearchParams;
}

function readAddress(): Address {
  const [, page = "", name = "", query = ""] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)$/s.exec(location.hash) ?? [];
  // Unlike decodeURIComponent, this does not throw on an address that was mistyped.
  const decoded = new URLSearchParams(`name=${name}`).get("name") ?? "";
  return { page: page || "attention", name: decoded, query: new URLSearchParams(query) };
}

export function useAddress(): Address {
  const [address, setAddress] = useState(readAddress);
  useEffect(() => {
    const update = (): void => setAddress(readAddress());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return address;
}

export const clusterAddress = (cluster: string): string =>
  `#/cluster/${cluster.split("/").map(encodeURIComponent).join("/")}`;
export const rolloutAddress = (id: string): string => `#/rollout/${id}`;

export function fleetAddress(filters: Record<string, string>): string {
  const query = new URLSearchParams(Object.entries(filters).filter(([, value]) => value !== "")).toString();
  return `#/fleet${query && `?${query}`}`;
}

/** For typing, where each letter should not become a step of the Back button. */
export function replaceAddress(address: string): void {
  history.replaceState(null, "", address);
  dispatchEvent(new Event("hashchange"));
}
