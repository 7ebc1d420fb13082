// A command that gives a verdict: it has gates and reports, and can be sharded.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "apps/tensoreval/command.h"

namespace tensoreval {

/// The options that choose what becomes of a result. `merge` has them too.
struct ReportOptions {
  std::vector<Gate> gates;
  std::vector<std::string> reports;
  bool report_only = false;
};

class Evaluation : public Command {
 public:
  /// Adds the options that name this command's own result files. `merge` offers them as well.
  virtual void declare_files(OptionTable& /*table*/) {}

  void declare_shared(OptionTable& table) final;
  ExitCode execute() final;

  /// The arguments that shape the result, which a shard saves for `merge`.
  void remember_arguments(std::string command, std::vector<std::string> arguments);
  /// Finishes the run from its shards' states, in shard order.
  ExitCode execute_merge(std::span<ArchiveReader> partials, std::function<bool()> inputs_unchanged);

 private:
  virtual Result evaluate(const Run& run) = 0;
  virtual void evaluate_shard(const Run& run, Shard shard, ArchiveWriter& partial) = 0;
  virtual Result merge(const Run& run, std::span<ArchiveReader> partials) = 0;
  /// Adds the command's own result files to the batch.
  virtual void write_files(const Result& /*result*/, OutputBatch& /*files*/) const {}

  [[nodiscard]] Run make_run(Engine& engine) const;
  ExitCode execute_shard();
  ExitCode conclude(const std::function<Result(Run&)>& find_result);

  ReportOptions reporting_;
  std::optional<Shard> shard_;
  std::optional<std::string> partial_path_;
  std::string command_;
  std::vector<std::string> arguments_;
};

}  // namespace tensoreval
