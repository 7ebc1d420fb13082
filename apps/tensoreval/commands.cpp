#include <array>

#include "apps/tensoreval/command.h"

namespace tensoreval {

std::span<const CommandInfo> commands() {
  static const std::array kCommands = {diff_command(), accuracy_command(), top5_command()};
  return kCommands;
}

}  // namespace tensoreval
