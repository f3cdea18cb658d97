// For each dispatch of each token, llama.cpp asks for a layout, makes a bind group and writes its
// parameters. This takes those calls away behind its back, to show what they cost.

function reuseBindGroups() {
  const layouts = new WeakMap();
  const { getBindGroupLayout } = GPUComputePipeline.prototype;
  GPUComputePipeline.prototype.getBindGroupLayout = function (index) {
    if (!layouts.has(this)) layouts.set(this, []);
    const known = layouts.get(this);
    known[index] ??= getBindGroupLayout.call(this, index);
    return known[index];
  };

  // A tree with one level for each value that tells two bind groups apart.
  const groups = new Map();
  const below = (node, key) => node.get(key) ?? node.set(key, new Map()).get(key);
  const { createBindGroup } = GPUDevice.prototype;
  GPUDevice.prototype.createBindGroup = function (descriptor) {
    let node = below(groups, descriptor.layout);
    for (const { resource } of descriptor.entries) {
      node = below(below(below(node, resource.buffer), resource.offset), resource.size);
    }
    node.group ??= createBindGroup.call(this, descriptor);
    return node.group;
  };
}

function joinParameterWrites() {
  const copies = new Map();
  const { writeBuffer, submit } = GPUQueue.prototype;
  GPUQueue.prototype.writeBuffer = function (buffer, at, data, from, length) {
    if (!(buffer.usage & GPUBufferUsage.UNIFORM)) {
      return writeBuffer.call(this, buffer, at, data, from, length);
    }
    if (!copies.has(buffer)) copies.set(buffer, { bytes: new Uint8Array(buffer.size), end: 0 });
    const copy = copies.get(buffer);
    const start = from ?? 0;
    const piece = data.subarray(start, start + (length ?? data.length));
    copy.bytes.set(piece, at);
    copy.end = Math.max(copy.end, at + piece.length);
  };
  GPUQueue.prototype.submit = function (commands) {
    for (const [buffer, copy] of copies) {
      if (copy.end > 0) writeBuffer.call(this, buffer, 0, copy.bytes, 0, copy.end);
      copy.end = 0;
    }
    return submit.call(this, commands);
  };
}

export function saveCalls() {
  reuseBindGroups();
  joinParameterWrites();
}
