#include "tests/cuda_sim/memory.h"

#include <cuda_runtime.h>
#include <sanitizer/asan_interface.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstring>
#include <map>

#include "tests/cuda_sim/grid.h"

namespace tensoreval::cuda_sim {
namespace {

constexpr std::size_t kAlignment = 16;
/// As a float or a double this is NaN, and as a count it is far off.
constexpr int kJunk = 0xff;

/// `bytes` at the end of a mapping of `usable` bytes, which a guard page follows.
struct Allocation {
  char* mapping;
  std::size_t usable;
  std::size_t bytes;
};

std::map<std::uintptr_t, Allocation> allocations;
int device_protection = PROT_READ | PROT_WRITE;

std::size_t page_bytes() {
  return static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
}

std::size_t rounded_up(std::size_t bytes, std::size_t unit) {
  return (bytes + unit - 1) / unit * unit;
}

}  // namespace

void* allocate_on_device(std::size_t bytes) {
  const std::size_t usable = rounded_up(bytes, page_bytes());
  void* mapping = mmap(nullptr, usable + page_bytes(), PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (mapping == MAP_FAILED) return nullptr;
  const Allocation allocation{static_cast<char*>(mapping), usable, bytes};
  char* memory = allocation.mapping + usable - rounded_up(bytes, kAlignment);
  std::memset(memory, kJunk, bytes);
  ASAN_POISON_MEMORY_REGION(mapping, usable);
  ASAN_UNPOISON_MEMORY_REGION(memory, bytes);
  mprotect(mapping, usable, device_protection);
  mprotect(allocation.mapping + usable, page_bytes(), PROT_NONE);
  allocations.emplace(reinterpret_cast<std::uintptr_t>(memory), allocation);
  return memory;
}

bool free_on_device(void* memory) {
  const auto found = allocations.find(reinterpret_cast<std::uintptr_t>(memory));
  if (found == allocations.end()) return false;
  ASAN_UNPOISON_MEMORY_REGION(found->second.mapping, found->second.usable);
  munmap(found->second.mapping, found->second.usable + page_bytes());
  allocations.erase(found);
  return true;
}

std::int64_t device_allocations() {
  return static_cast<std::int64_t>(allocations.size());
}

bool is_on_device(const void* address, std::size_t bytes) {
  const auto first = reinterpret_cast<std::uintptr_t>(address);
  auto found = allocations.upper_bound(first);
  if (found == allocations.begin()) return false;
  --found;
  return first + bytes <= found->first + found->second.bytes;
}

void set_device_accessible(bool accessible) {
  const int protection = accessible ? PROT_READ | PROT_WRITE : PROT_NONE;
  if (protection == device_protection) return;
  device_protection = protection;
  for (const auto& entry : allocations) {
    mprotect(entry.second.mapping, entry.second.usable, protection);
  }
}

void check_load(const void* address, std::size_t bytes) {
  if (reinterpret_cast<std::uintptr_t>(address) % bytes != 0) fault(cudaErrorMisalignedAddress);
  if (!is_on_device(address, bytes)) fault(cudaErrorIllegalAddress);
}

}  // namespace tensoreval::cuda_sim
