// The secret that a sign-in link is traded for. Unlike a cookie, storage belongs to one port.

const KEY = "paddock-session";

export const sessionHeaders = (): { Authorization: string } => ({
  Authorization: `Bearer ${localStorage.getItem(KEY) ?? ""}`,
});

/** Uses up the link in the address, if there is one. Returns false if the server refused it. */
export async function takeLink(): Promise<boolean> {
  const secret = /^#sign-in=(\w*)/.exec(location.hash)?.[1];
  if (secret === undefined) return true;
  history.replaceState(null, "", "#/");
  const answer = await fetch("session", {
    method: "POST",
    headers: { Authorization: `Bearer ${secret}` },
  });
  if (answer.ok) localStorage.setItem(KEY, await answer.text());
  return answer.ok;
}

export async function signOut(): Promise<void> {
  const headers = sessionHeaders();
  localStorage.removeItem(KEY);
  await fetch("session", { method: "DELETE", headers });
}
