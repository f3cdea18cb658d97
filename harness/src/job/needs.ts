// What a manifest's `needs` can ask of a browser.

export function hasJspi(): boolean {
  return "Suspending" in WebAssembly && "promising" in WebAssembly;
}

/** A module with nothing but a 64-bit memory. */
const MEMORY64_MODULE = Uint8Array.of(0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 5, 3, 1, 4, 0);

/** A module whose one function is i8x16.relaxed_swizzle of its argument, by itself. */
const RELAXED_SIMD_MODULE = Uint8Array.of(
  ...[0, 0x61, 0x73, 0x6d, 1, 0, 0, 0, 1, 6, 1, 0x60, 1, 0x7b, 1, 0x7b, 3, 2, 1, 0],
  ...[10, 11, 1, 9, 0, 0x20, 0, 0x20, 0, 0xfd, 0x80, 2, 0x0b],
);

export function needsMet(): Set<string> {
  const met = {
    jspi: hasJspi(),
    memory64: WebAssembly.validate(MEMORY64_MODULE),
    "relaxed-simd": WebAssembly.validate(RELAXED_SIMD_MODULE),
    "shared-memory": typeof SharedArrayBuffer !== "undefined",
  };
  return new Set(Object.entries(met).flatMap(([need, isMet]) => (isMet ? need : [])));
}
