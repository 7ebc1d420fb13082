#pragma once

#include <optional>
#include <string>

namespace tensoreval {

/// The cores that this process's affinity and cgroup quota allow; at least 1.
int usable_cores();

/// The tightest CPU quota, in whole cores, of the cgroup `group` under `root` and of its parents.
std::optional<int> cgroup_core_limit(const std::string& root, std::string group);

}  // namespace tensoreval
