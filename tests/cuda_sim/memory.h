// The simulated GPU's memory. Not for two threads at once.
#pragma once

#include <cstddef>
#include <cstdint>

namespace tensoreval::cuda_sim {

/// Null when there is no room.
void* allocate_on_device(std::size_t bytes);
/// False unless `memory` was allocated here.
bool free_on_device(void* memory);
std::int64_t device_allocations();

/// Whether the bytes lie inside one allocation.
bool is_on_device(const void* address, std::size_t bytes);

/// Memory that is not accessible crashes whoever touches it.
void set_device_accessible(bool accessible);

}  // namespace tensoreval::cuda_sim
