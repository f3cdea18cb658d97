import { wrap } from "./wrap.ts";

/** FNV-1a, in 6 hex digits. */
function shortHash(text: string): string {
  let hash = 0x811c9dc5;
  for (let at = 0; at < text.length; at++) hash = Math.imul(hash ^ text.charCodeAt(at), 0x01000193);
  return (hash >>> 8).toString(16).padStart(6, "0");
}

/** Names each pipeline that is made from now on, alike in any build that has the same kernel. */
export function nameKernels(): (pipeline: GPUComputePipeline) => string {
  const codes = new WeakMap<GPUShaderModule, string>();
  const names = new WeakMap<GPUComputePipeline, string>();
  const nameOf = ({ module, entryPoint }: GPUProgrammableStage) => {
    const code = codes.get(module) ?? "";
    const entry = entryPoint || /@compute[^{]*?\bfn\s+(\w+)/.exec(code)?.[1] || "main";
    return module.label || `${entry} ${shortHash(code)}`;
  };

  wrap(
    GPUDevice.prototype,
    "createShaderModule",
    (create) =>
      function (descriptor) {
        const module = create.call(this, descriptor);
        codes.set(module, descriptor.code);
        return module;
      },
  );
  wrap(
    GPUDevice.prototype,
    "createComputePipeline",
    (create) =>
      function (descriptor) {
        const pipeline = create.call(this, descriptor);
        names.set(pipeline, nameOf(descriptor.compute));
        return pipeline;
      },
  );
  wrap(
    GPUDevice.prototype,
    "createComputePipelineAsync",
    (create) =>
      async function (descriptor) {
        const name = nameOf(descriptor.compute);
        const pipeline = await create.call(this, descriptor);
        names.set(pipeline, name);
        return pipeline;
      },
  );
  return (pipeline) => pipeline.label || (names.get(pipeline) ?? "unnamed");
}
