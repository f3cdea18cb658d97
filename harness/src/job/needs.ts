// What a manifest's `needs` can ask of a browser.

export function hasJspi(): boolean {
  return "Suspending" in WebAssembly && "promising" in WebAssembly;
}

/** A module with nothing but a 64-bit memory. */
const MEMORY64_MODULE = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 5, 3, 1, 4, 0);

export function needsMet(): Set<string> {
  const met = {
    jspi: hasJspi(),
    memory64: WebAssembly.validate(MEMORY64_MODULE),
    "shared-memory": typeof SharedArrayBuffer !== "undefined",
  };
  return new Set(Object.entries(met).flatMap(([need, isMet]) => (isMet ? need : [])));
}
