// The secret that a sign-in link is traded for. Unlike a cookie, storage belongs to one port.

const KEY = "paddock-session";
const STEERS = "paddock-steers";
const WANTED = "paddock-wanted";
const WANTED_FOR_MS = 3600_000;

export const sessionHeaders = (): { Authorization: string } => ({
  Authorization: `Bearer ${localStorage.getItem(KEY) ?? ""}`,
});

/** Only for whether to show an operator's buttons. The lab judges each call. */
export const isOperator = (): boolean => localStorage.getItem(STEERS) === "yes";

/** The link that signs in opens in another tab, and knows nothing of this address. */
export function rememberAddress(): void {
  localStorage.setItem(WANTED, JSON.stringify([location.hash, Date.now() + WANTED_FOR_MS]));
}

function takeAddress(): string {
  const [hash = "", until = 0] = JSON.parse(localStorage.getItem(WANTED) ?? "[]");
  localStorage.removeItem(WANTED);
  return Date.now() < until && hash.startsWith("#/") ? hash : "#/";
}

export const hasLink = (): boolean => location.hash.startsWith("#sign-in=");

/** Uses up the link in the address. Returns false if the server refused it. */
export async function takeLink(): Promise<boolean> {
  const secret = /=(\w*)/.exec(location.hash)?.[1];
  history.replaceState(null, "", takeAddress());
  const answer = await fetch("session", {
    method: "POST",
    headers: { Authorization: `Bearer ${secret}` },
  });
  if (answer.ok) {
    localStorage.setItem(KEY, await answer.text());
    localStorage.setItem(STEERS, answer.headers.get("Paddock-Steers") ?? "");
  }
  return answer.ok;
}

export async function signOut(): Promise<void> {
  const headers = sessionHeaders();
  for (const key of [KEY, STEERS, WANTED]) localStorage.removeItem(key);
  await fetch("session", { method: "DELETE", headers });
}
