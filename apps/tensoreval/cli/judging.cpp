#include "apps/tensoreval/cli/judging.h"

#include <filesystem>

#include "apps/tensoreval/cli/log.h"
#include "lib/base/fail.h"
#include "lib/evaluate/gates.h"

namespace tensoreval {
namespace {

/// Makes `directory` the working directory for a while, if it still exists.
class VisitedDirectory {
 public:
  explicit VisitedDirectory(const std::string& directory)
      : home_(std::filesystem::current_path(ignored_)) {
    if (!home_.empty()) std::filesystem::current_path(directory, ignored_);
  }
  ~VisitedDirectory() { std::filesystem::current_path(home_, ignored_); }
  VisitedDirectory(const VisitedDirectory&) = delete;
  VisitedDirectory& operator=(const VisitedDirectory&) = delete;

 private:
  std::error_code ignored_;
  std::filesystem::path home_;
};

std::string partial_path_of(std::string pattern, Shard shard) {
  for (auto at = pattern.find("{}"); at != std::string::npos; at = pattern.find("{}", at)) {
    pattern.replace(at, 2, std::to_string(shard.index));
  }
  return pattern;
}

}  // namespace

void JudgingCommand::declare_reporting(OptionTable& table) {
  table.group("Gates and reports");
  evaluation_->declare_gates(table);
  table.flag("report-only", "Exit 0 instead of 1", report_only_);
  table.action("report", "FILE", "Write a .json, .csv, .xml, .md, .html or .png; repeatable",
               [this](std::string_view path) { report_form(reports_.emplace_back(path)); });
  declare_files(table);
  Command::declare_shared(table);
}

void JudgingCommand::declare_shared(OptionTable& table) {
  declare_reporting(table);
  table.value("shard", "I/N|auto", "Do part I of N; auto reads Slurm's or MPI's rank", shard_,
              parse_shard);
  table.text("partial", "FILE", "Where a shard saves its state for merge; {} becomes I",
             partial_path_);
}

void JudgingCommand::apply(const OptionTable& table, const Options& options) {
  options_ = options;
  add_defaults(options_, assumed_);
  const auto last_value = [this](std::string_view name) {
    const auto found = std::find_if(options_.rbegin(), options_.rend(),
                                    [&](const Option& option) { return option.name == name; });
    return found == options_.rend() ? std::string() : found->value;
  };
  if (last_value("shard") == "auto" && last_value("device") == "cuda")
    options_.emplace_back("device", fmt::format("cuda:{}", gpu_of_rank()));
  table.apply(translated(options_));
}

/// Those that shape the result: the evaluation's own, and the gates.
Options JudgingCommand::options_for_partial() {
  OptionTable shared;
  declare_shared(shared);
  OptionTable files;
  declare_files(files);
  Options kept;
  for (const Option& option : options_) {
    const std::string& name = option.name;
    if (files.find(name) != nullptr) {
      log_warning(fmt::format("a shard writes no result files; give --{} to merge", name));
    }
    if (shared.find(name) == nullptr || name == "min" || name == "max") kept.push_back(option);
  }
  return kept;
}

ExitCode JudgingCommand::execute() {
  if (shard_.has_value() != partial_path_.has_value()) {
    fail("--shard and --partial go together, as in --shard 0/4 --partial part{{}}.bin");
  }
  return shard_ ? execute_shard()
                : conclude([this](const Run& run) { return evaluation_->run(run); });
}

ExitCode JudgingCommand::execute_shard() {
  if (!reports_.empty()) log_warning("a shard writes no report; give --report to merge");
  std::error_code ignored;
  Partial partial = {*shard_, name_, options_for_partial(), std::filesystem::current_path(ignored)};
  OutputBatch files(input_files());
  const std::string path = partial_path_of(*partial_path_, *shard_);
  Sink& out = files.replace(path);
  with_engine([&](Engine& engine) {
    partial.state =
        evaluation_->run_shard({engine, input_files(), PictureNeed::none, assumed_}, *shard_);
    partial.device = engine.device().substr(0, engine.device().find(':'));
  });
  partial.inputs_fingerprint = input_files().fingerprint();
  if (shard_->index == 0) partial.files = input_files().stamps();
  write_partial(partial, out);
  files.commit();
  log_detail(fmt::format("saved shard {}/{} in {}", shard_->index, shard_->count, path));
  return ExitCode::passed;
}

ExitCode JudgingCommand::execute_merge(const OptionTable& table,
                                       const std::vector<Partial>& partials,
                                       const std::vector<std::string>& paths,
                                       const Options& reporting) {
  for (const std::string& path : paths) input_files().protect(path);
  table.apply(translated(partials.front().arguments));
  table.apply(reporting);
  return conclude([&](const Run& run) {
    const VisitedDirectory where_the_shards_ran(partials.front().directory);
    return evaluation_->merge(run, partials);
  });
}

PictureNeed JudgingCommand::picture_need() const {
  for (const std::string& path : reports_) {
    if (report_form(path).wants_pictures) return PictureNeed::report;
  }
  const bool shows_text = !common().json && common().verbosity >= 0;
  return shows_text || !reports_.empty() ? PictureNeed::terminal : PictureNeed::none;
}

ExitCode JudgingCommand::conclude(const std::function<Result(const Run&)>& find_result) {
  // Opened first, so that a path that cannot be written costs no pass over the data.
  OutputBatch files(input_files());
  std::vector<Sink*> sinks;
  sinks.reserve(reports_.size());
  for (const std::string& path : reports_) sinks.push_back(&files.replace(path));
  Result result;
  with_engine([&](Engine& engine) {
    result = find_result({engine, input_files(), picture_need(), assumed_});
  });
  for (std::size_t i = 0; i < sinks.size(); ++i) report_form(reports_[i]).write(result, *sinks[i]);
  write_files(result, files);
  deliver(result, files);
  return result.has_failed() && !report_only_ ? ExitCode::failed : ExitCode::passed;
}

}  // namespace tensoreval
