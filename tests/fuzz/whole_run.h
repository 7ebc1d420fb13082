// For the targets that run a whole command on files.
#pragma once

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "lib/base/fail.h"
#include "lib/evaluate/evaluation.h"
#include "lib/report/report.h"

namespace tensoreval::testing {

class TemporaryFolder {
 public:
  TemporaryFolder() {
    if (mkdtemp(path_.data()) == nullptr) fail("{}: cannot make the folder", path_);
  }
  ~TemporaryFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;

  std::string write(const std::string& name, std::string_view bytes) {
    std::ofstream(path_ + "/" + name, std::ios::binary) << bytes;
    return path_ + "/" + name;
  }

 private:
  std::string path_ = std::filesystem::temp_directory_path() / "tensoreval-fuzz-XXXXXX";
};

inline void run_and_report(std::string_view command, const Options& options) {
  static Engine engine({.threads = 1});
  const std::unique_ptr<Evaluation> evaluation = make_evaluation(command);
  OptionTable table;
  evaluation->declare(table);
  evaluation->declare_gates(table);
  table.apply(options);
  InputFiles files;
  StringSink out;
  write_terminal(evaluation->run({engine, files, PictureNeed::terminal}), {}, out);
}

}  // namespace tensoreval::testing
