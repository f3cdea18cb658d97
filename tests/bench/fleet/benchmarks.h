// Each prints what it measured.
#pragma once

namespace paddock::bench {

// Memory, latency and the return after a restart, with this many agents connected.
void Scale(int agents);
// Durable round trips at 256 workers, taking turns with beanstalkd.
void Throughput();
// Tables and exports, in a lab with a campaign of this many runs.
void StoredRuns(int runs);
// The API's reads of a campaign of 200 arms on 20 classes, whole and for one class.
void Filters();
// The table, failures and comparisons of campaigns of this many runs, while their reports arrive.
void RunningCampaign(int runs);

}  // namespace paddock::bench
