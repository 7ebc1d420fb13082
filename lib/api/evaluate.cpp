#include "tensoreval/evaluate.h"

#include <ostream>

#include "lib/api/device.h"
#include "lib/base/float_environment.h"
#include "lib/evaluate/evaluation.h"
#include "lib/io/files/output.h"
#include "lib/report/report.h"

namespace tensoreval {

std::optional<int> api::gpu_of(const Request& request) {
  for (const auto& [role, input] : request.inputs) {
    if (input.gpu) return input.gpu->ordinal;
  }
  return std::nullopt;
}

std::forward_list<cuda::Visit> api::visit_gpus(const Request& request) {
  std::forward_list<cuda::Visit> visits;  // They end in the reverse order.
  for (const auto& [role, input] : request.inputs) {
    if (input.gpu) visits.emplace_front(input.gpu->ordinal, input.gpu->stream);
  }
  return visits;
}

Result api::evaluate_on(Engine* engine, const Request& request) {
  const std::unique_ptr<Evaluation> evaluation = make_evaluation(request.command);
  EngineOptions engine_options;
  bool wants_pictures = false;
  OptionTable table;
  table.defer_rare();
  evaluation->declare(table);
  evaluation->declare_gates(table);
  declare_engine_options(table, engine_options);
  table.flag("pictures", "", wants_pictures);
  table.complete_for(request.options);
  table.apply(request.options);
  for (const auto& [role, input] : request.inputs) evaluation->set_input(role, input);
  evaluation->set_rules(request.rules);

  const auto visits = visit_gpus(request);
  if (!engine_options.gpu) engine_options.gpu = gpu_of(request);
  std::optional<Engine> own_engine;
  if (engine == nullptr) engine = &own_engine.emplace(engine_options);
  InputFiles files;
  return evaluation->run(
      {*engine, files, wants_pictures ? PictureNeed::report : PictureNeed::terminal});
}

Result evaluate(const Request& request) {
  const DefaultFloatEnvironment ieee;
  return api::evaluate_on(nullptr, request);
}

std::string Result::report(std::string_view extension) const {
  const DefaultFloatEnvironment ieee;
  StringSink text;
  report_form("." + std::string(extension)).write(*this, text);
  return text.text();
}

void Result::save(const std::string& path) const {
  const DefaultFloatEnvironment ieee;
  const ReportForm& form = report_form(path);
  InputFiles inputs;
  for (const auto& [role, label] : operands) inputs.protect(label);
  OutputBatch files(inputs);
  form.write(*this, files.replace(path));
  files.commit();
}

std::ostream& operator<<(std::ostream& stream, const Result& result) {
  const DefaultFloatEnvironment ieee;
  return stream << plain_report(result);
}

}  // namespace tensoreval
