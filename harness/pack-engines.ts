// Makes DIR/NAME/VARIANT/ from each src/engines/NAME/recipe.json and the npm packages that it names.
// Usage: node pack-engines.ts DIR

import { copyFileSync, globSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { fromJson, type JsonObject, toJsonString } from "@bufbuild/protobuf";
import { buildSync } from "esbuild";
import { EngineManifestSchema } from "./gen/paddock/v1/engine_pb.js";

interface Recipe {
  /** Its version is the engine's. */
  package: string;
  /** For a package of many modules, the name of the one script that they become. */
  bundleAs?: string;
  manifest: JsonObject;
  /** `files` maps names in the bundle to paths under node_modules. */
  variants: Record<string, { manifest?: JsonObject; files: Record<string, string> }>;
}

const here = (...path: string[]) => join(import.meta.dirname, ...path);
const read = (path: string) => readFileSync(path, "utf8");
const ONE_MODULE = { bundle: true, format: "esm", absWorkingDir: here() } as const;

/** Counted as wasm/build.sh counts them. */
function glueLines(adapter: string): number {
  return globSync(here("src/engines", adapter, "*.ts"))
    .flatMap((path) => read(path).split("\n"))
    .filter((line) => !/^\s*(\/\/|\/\*|\*( |\/|$)|$)/.test(line)).length;
}

for (const path of globSync(here("src/engines/*/recipe.json"))) {
  const recipe: Recipe = JSON.parse(read(path));
  const { version } = JSON.parse(read(here("node_modules", recipe.package, "package.json")));
  for (const [variant, { manifest: own, files }] of Object.entries(recipe.variants)) {
    const folder = resolve(process.argv[2] ?? ".", basename(dirname(path)), variant);
    mkdirSync(folder, { recursive: true });
    for (const [name, source] of Object.entries(files)) {
      copyFileSync(here("node_modules", source), join(folder, name));
    }
    if (recipe.bundleAs) {
      const outfile = join(folder, recipe.bundleAs);
      buildSync({ entryPoints: [recipe.package], outfile, ...ONE_MODULE });
    }
    const fields = { ...recipe.manifest, ...own, variant, engineVersion: version };
    const manifest = fromJson(EngineManifestSchema, fields);
    if (manifest.integration) manifest.integration.glueLines = glueLines(manifest.adapter);
    const text = toJsonString(EngineManifestSchema, manifest, { prettySpaces: 2 });
    writeFileSync(join(folder, "manifest.json"), `${text}\n`);
  }
}
