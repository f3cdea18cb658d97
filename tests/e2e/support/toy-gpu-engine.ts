// An engine that uses WebGPU in the ways that are hardest to profile, and checks its own sums.
import { join } from "node:path";

const manifest = {
  engineVersion: "1",
  backends: ["BACKEND_WEBGPU"],
  noForcedDecoding: true,
  integration: { sdk: "none" },
};

const adapter = ({ rounds, pageMs }) => `
const shader = (body) => \`
  @group(0) @binding(0) var<storage, read_write> sums: array<u32, 2>;
  @group(0) @binding(1) var<uniform> amount: u32;
  @compute @workgroup_size(1) fn step() { \${body} }\`;

export default {
  async compile(bundleUrl, { task }) {
    const device = await (await navigator.gpu.requestAdapter()).requestDevice();
    const { STORAGE, UNIFORM, INDIRECT, COPY_SRC, COPY_DST, MAP_READ } = GPUBufferUsage;
    const buffer = (size, usage) => device.createBuffer({ size, usage: usage | COPY_DST });
    const sums = buffer(8, STORAGE | COPY_SRC);
    const amounts = buffer(512, UNIFORM);
    const counts = buffer(12, INDIRECT);
    const answer = buffer(8, MAP_READ);
    device.queue.writeBuffer(amounts, 0, Uint32Array.of(1));
    device.queue.writeBuffer(amounts, 256, Uint32Array.of(100));
    device.queue.writeBuffer(counts, 0, Uint32Array.of(1, 1, 1));
    const groupLayout = device.createBindGroupLayout({ entries: [
      { binding: 0, visibility: 4, buffer: { type: "storage" } },
      { binding: 1, visibility: 4, buffer: { hasDynamicOffset: true } }] });
    const group = device.createBindGroup({ layout: groupLayout, entries: [
      { binding: 0, resource: { buffer: sums } },
      { binding: 1, resource: { buffer: amounts, size: 4 } }] });
    const layout = device.createPipelineLayout({ bindGroupLayouts: [groupLayout] });
    const kernel = (label, moduleLabel, body) => device.createComputePipelineAsync({ label, layout,
      compute: { module: device.createShaderModule({ label: moduleLabel, code: shader(body) }) } });
    const add = await kernel("add \\"one\\"", "unused", "sums[0] += amount;");
    const unnamed = await kernel("", "", "sums[0] += 2 * amount;");
    const churn = await kernel("", "churn",
      "for (var i = 0u; i < ${rounds}u; i++) { sums[1] = sums[1] * 1664525u + i; }");

    const heap = new Uint32Array(4);
    const encode = () => {
      const encoder = device.createCommandEncoder();
      const pass = encoder.beginComputePass();
      pass.setPipeline(add);
      heap[2] = 256;
      pass.setBindGroup(0, group, heap, 2, 1);
      heap[2] = 0;
      pass.dispatchWorkgroups(1);
      pass.dispatchWorkgroupsIndirect(counts, 0);
      pass.setBindGroup(0, group, [0]);
      pass.dispatchWorkgroups(1);
      pass.setPipeline(unnamed);
      pass.dispatchWorkgroups(1);
      pass.setPipeline(churn);
      pass.dispatchWorkgroups(1);
      pass.end();
      encoder.copyBufferToBuffer(sums, 0, answer, 0, 8);
      return encoder.finish();
    };
    return {
      loadModel: async () => ({ description: "toy", layers: 2, gpuLayers: 2 }),
      async generate(clock) {
        device.queue.writeBuffer(sums, 0, new Uint32Array(2));
        clock.start("prefill");
        let next = encode();
        for (let made = 1; made <= task.maxTokens; made++) {
          device.queue.submit([next]);
          const mapped = answer.mapAsync(GPUMapMode.READ);
          // Ahead of the token's end, and after the last token in vain.
          next = encode();
          await mapped;
          const [sum] = new Uint32Array(answer.getMappedRange());
          answer.unmap();
          if (sum !== 203 * made) throw new Error("token " + made + " has the sum " + sum);
          for (const until = performance.now() + ${pageMs}; performance.now() < until; );
          clock.token();
          if (made === 1) clock.start("decode");
        }
        return { promptTokens: 3, generatedTokens: task.maxTokens, text: "toy" };
      },
    };
  },
};`;

/** Each token, its kernel "churn" loops so many `rounds`, and its page is busy for `pageMs`. */
export function addToyEngine(lab, name, work) {
  lab.write(`${name}/manifest.json`, JSON.stringify(manifest));
  lab.write(`${name}/adapter.js`, adapter(work));
  return lab.paddock("engines", "add", name, "--dir", join(lab.folder, name));
}
