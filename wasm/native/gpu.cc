#include "native/gpu.h"

#include <unistd.h>

#include <cstdlib>
#include <fstream>

#include "engine/log.h"
#include "engine/model.h"
#include "ggml-backend-impl.h"

namespace paddock::native {
namespace {

// ggml takes a software Vulkan device only if this names it. The agent never passes it on.
constexpr const char* kVulkanDevices = "GGML_VK_VISIBLE_DEVICES";

// ggml's interfaces are plain function pointers, which can carry no state.
struct Watch {
  decltype(ggml_backend_device_i::init_backend) init_backend = nullptr;
  decltype(ggml_backend_i::graph_compute) graph_compute = nullptr;
  uint32_t submissions = 0;
};

Watch& TheWatch() {
  static Watch watch;
  return watch;
}

ggml_status ComputeAndCount(ggml_backend_t backend, ggml_cgraph* graph) {
  if (ggml_graph_n_nodes(graph) > 0) ++TheWatch().submissions;
  return TheWatch().graph_compute(backend, graph);
}

ggml_backend_t NewCountingBackend(ggml_backend_dev_t device, const char* params) {
  ggml_backend_t backend = TheWatch().init_backend(device, params);
  if (backend == nullptr) return nullptr;
  TheWatch().graph_compute = backend->iface.graph_compute;
  backend->iface.graph_compute = ComputeAndCount;
  return backend;
}

std::string PciDeviceId(const char* address) {
  std::string id;
  if (address != nullptr) {
    std::ifstream(std::filesystem::path("/sys/bus/pci/devices") / address / "device") >> id;
  }
  return id;
}

}  // namespace

Gpu OpenGpu(const std::filesystem::path& library, char** arguments) {
  const bool second_try = std::getenv(kVulkanDevices) != nullptr;
  ggml_backend_reg_t backend = ggml_backend_load(library.c_str());
  if (backend == nullptr) {
    throw engine::NoGpuError(
        engine::WithLoggedErrors(library.filename().string() + " found no driver that it can use"));
  }
  if (ggml_backend_reg_dev_count(backend) == 0 && !second_try) {
    // ggml lists the devices once in a process.
    setenv(kVulkanDevices, "0", /*replace=*/1);
    execv(arguments[0], arguments);
  }

  ggml_backend_dev_t device = engine::FindGpu();
  TheWatch().init_backend = device->iface.init_backend;
  device->iface.init_backend = NewCountingBackend;
  ggml_backend_dev_props facts;
  ggml_backend_dev_get_props(device, &facts);
  return {.device = PciDeviceId(facts.device_id),
          .description = facts.description,
          .software = second_try};
}

uint32_t GpuSubmissions() { return TheWatch().submissions; }

}  // namespace paddock::native
