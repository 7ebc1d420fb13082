// Controls of the simulated GPU.
//
// The simulation is stricter than hardware, so that faults which a GPU may hide always show:
//   - a stream's work runs only when the stream is waited for, so a missing wait reads stale data;
//   - fresh memory holds junk, is aligned to just 16 bytes, and ends at a guard page;
//   - a misaligned or stray __ldg(), and a host pointer among a kernel's arguments, are errors;
//   - a barrier or shuffle that some threads miss is an error;
//   - warps run one at a time to the next barrier, in an order that alternates, so a missing
//     barrier changes the result.
// It cannot see timing, occupancy, or the last bits of the GPU's exp().
#pragma once

#include <cstdint>

namespace tensoreval::cuda_sim {

/// Lets `calls` more runtime calls succeed and fails the next; a negative number fails none.
/// Calls that release something are not counted. Returns whether the last failure set has struck.
/// A program starts with the number in TENSOREVAL_SIMULATION_FAIL_AFTER, and then tells of the
/// failure on stderr.
bool fail_after(std::int64_t calls);

/// Streams and allocations that have not been released.
std::int64_t live_resources();

/// The bytes that have been copied to the host since the last call.
std::int64_t take_returned_bytes();

/// While one lives, host code that touches device memory crashes, as it would with a GPU. That is
/// too slow to be the default.
class HostAccessTrap {
 public:
  HostAccessTrap();
  ~HostAccessTrap();
  HostAccessTrap(const HostAccessTrap&) = delete;
  HostAccessTrap& operator=(const HostAccessTrap&) = delete;
};

}  // namespace tensoreval::cuda_sim
