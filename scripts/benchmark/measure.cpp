// measure REPORT COMMAND...: runs the command, writes "SECONDS PEAK_BYTES" to REPORT and exits as
// the command did. Linux counts a parent's memory towards its child's peak, so the parent has to be
// this small program and not Python.
#include <spawn.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <chrono>
#include <cstdio>
#include <cstring>

namespace {

constexpr int kCannotRun = 127;

int give_up(const char* subject, int error) {
  std::fprintf(stderr, "%s: %s\n", subject, std::strerror(error));
  return kCannotRun;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc < 3) return give_up("usage: measure REPORT COMMAND...", EINVAL);
  const auto start = std::chrono::steady_clock::now();
  pid_t child = 0;
  if (const int error = posix_spawnp(&child, argv[2], nullptr, nullptr, argv + 2, environ)) {
    return give_up(argv[2], error);
  }
  int status = 0;
  rusage usage{};
  if (wait4(child, &status, 0, &usage) < 0) return give_up(argv[2], errno);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;

  std::FILE* const report = std::fopen(argv[1], "w");
  if (report == nullptr) return give_up(argv[1], errno);
  std::fprintf(report, "%.9f %ld\n", elapsed.count(), usage.ru_maxrss * 1024);
  if (std::fclose(report) != 0) return give_up(argv[1], errno);
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
