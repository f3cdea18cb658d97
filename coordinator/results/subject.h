// What exactly a job measured.
#pragma once

#include <string>

#include "paddock/v1/campaign.pb.h"
#include "paddock/v1/device.pb.h"
#include "paddock/v1/report.pb.h"
#include "paddock/v1/results.pb.h"

namespace paddock {

// Of its file or, for several, of their hashes.
std::string ModelSha256(const v1::Model& model);

// The report's word goes before the plan's. What neither settles is absent. For a job that never
// ran, pass an empty report.
v1::Subject SubjectOf(const v1::Campaign& campaign, const v1::Arm& arm,
                      const v1::Workload& workload, const v1::DeviceDescription& device,
                      const v1::Report& report);

// Equal just for subjects that may share a row.
std::string KeyOf(v1::Subject subject);

// Whether the two agree in all that both of them know.
bool Compatible(const v1::Subject& one, const v1::Subject& other);

}  // namespace paddock
