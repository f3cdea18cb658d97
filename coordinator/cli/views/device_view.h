#pragma once

#include "coordinator/cli/views/listing.h"
#include "paddock/v1/fleet.pb.h"
#include "proto/base/output_format.h"

namespace paddock {

void PrintDevices(const v1::ListDevicesResponse& response, Format format);
void PrintDevice(const v1::GetDeviceResponse& response, Format format);

}  // namespace paddock
