#include "apps/tensoreval/cli/log.h"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>
#include <unistd.h>

#include <memory>

#include "lib/base/parse.h"
#include "lib/report/text.h"

namespace tensoreval {
namespace {

int log_verbosity = 0;

/// Wrapped on a terminal. Elsewhere a message stays one line, which grep and log viewers expect.
std::string fitted_message(spdlog::level::level_enum level, const std::string& message) {
  if (isatty(STDERR_FILENO) == 0) return without_ci_commands(message);
  std::size_t prefix = std::string_view("tensoreval: ").size();
  if (level != spdlog::level::debug) prefix += spdlog::level::to_string_view(level).size() + 2;
  // A stand-in for the prefix takes its room on the first line.
  std::vector<std::string> lines = wrapped(std::string(prefix, '_') + message, kLineColumns - 2);
  lines.front().erase(0, prefix);
  for (std::string& line : lines) line = without_ci_commands(line);
  return join(lines, "\n  ");
}

void log_line(spdlog::level::level_enum level, std::string_view message) {
  static spdlog::logger logger("tensoreval", std::make_shared<spdlog::sinks::stderr_sink_st>());
  logger.set_pattern(level == spdlog::level::debug ? "%n: %v" : "%n: %l: %v");
  logger.set_level(log_verbosity < 0   ? spdlog::level::err
                   : log_verbosity > 0 ? spdlog::level::debug
                                       : spdlog::level::warn);
  logger.log(level, fitted_message(level, printable(message)));
}

}  // namespace

void set_log_verbosity(int verbosity) {
  log_verbosity = verbosity;
}

void log_error(std::string_view message) {
  log_line(spdlog::level::err, message);
}

void log_warning(std::string_view message) {
  log_line(spdlog::level::warn, message);
}

void log_detail(std::string_view message) {
  log_line(spdlog::level::debug, message);
}

}  // namespace tensoreval
