const FIREFOX_REST_MS = 2000;

/**
 * How long to wait before anything is timed. Firefox goes on starting after it has opened the page,
 * with about a second of CPU time that would count against compiling, loading and run 1.
 */
export function startUpRestMs(userAgent: string): number {
  return userAgent.includes("Firefox/") ? FIREFOX_REST_MS : 0;
}
