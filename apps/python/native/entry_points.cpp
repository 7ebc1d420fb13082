// The C functions that tensoreval/_native.py calls. They are no public interface.
//
// One that can fail returns null or false, and te_error() then has the message. Text that is
// returned lasts until the thread's next call.
#include <new>

#include "apps/python/native/call.h"
#include "apps/python/native/tensor_file.h"
#include "lib/api/device.h"
#include "lib/base/float_environment.h"
#include "lib/evaluate/evaluation.h"
#include "lib/report/json_writer.h"
#include "lib/report/report.h"

namespace tensoreval::python {
namespace {

thread_local std::string last_error;
thread_local std::string last_text;

/// No exception may reach Python's C frames.
template <class Work>
auto guarded(const Work& work) noexcept -> decltype(work()) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    last_error = "out of memory";
  } catch (const std::exception& error) {
    last_error = error.what();
  }
  return {};
}

template <class Work>
bool succeeds(const Work& work) noexcept {
  return guarded([&] {
    work();
    return true;
  });
}

template <class MakeText>
const char* text_from(const MakeText& make, std::size_t* size) noexcept {
  return guarded([&] {
    const DefaultFloatEnvironment ieee;
    last_text = make();
    *size = last_text.size();
    return last_text.c_str();
  });
}

/// JSON: each option's name, and what help calls its value.
std::string options_of(std::string_view command) {
  OptionTable table;
  SoleOperand loading;
  std::unique_ptr<Evaluation> evaluation;
  if (command == "load") {
    TensorFile::declare(table, loading);
  } else {
    evaluation = make_evaluation(command);
    evaluation->declare(table);
  }
  StringSink text;
  JsonWriter json(text);
  json.begin_object();
  for (const OptionSpec& option : table.options()) json.key(option.name).string(option.value_name);
  json.end();
  return text.text();
}

std::string terminal_text(const Result& result, int verbosity) {
  StringSink text;
  write_terminal(result, {.verbosity = verbosity}, text);
  return text.text();
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

const char* te_version() {
  return TENSOREVAL_VERSION;
}

const char* te_error() {
  return last_error.c_str();
}

const char* te_options(const char* command, std::size_t* size) {
  return text_from([&] { return options_of(command); }, size);
}

Call* te_call_new(const char* command) {
  return guarded([&] {
    auto call = std::make_unique<Call>();
    call->request.command = command;
    return call.release();
  });
}

void te_call_free(Call* call) {
  delete call;
}

void te_call_cancel(Call* call) {
  call->cancel();
}

bool te_add_path(Call* call, const char* role, const char* path) {
  return succeeds([&] { call->request.inputs.emplace_back(role, path); });
}

bool te_add_set(Call* call, const char* role, const char* label, bool is_capture) {
  return succeeds([&] {
    Input set(std::vector<NamedView>(), label);
    set.is_capture = is_capture;
    call->request.inputs.emplace_back(role, std::move(set));
  });
}

/// With a role, the array is an input and `name` its label. Without, it joins the last set.
/// `axes` holds the shape, and then the strides.
bool te_add_array(Call* call, const char* role, const char* name, const void* data,
                  const char* dtype, int rank, const std::int64_t* axes) {
  return succeeds([&] {
    const std::int64_t* const strides = axes + rank;
    View view = {data, parse_dtype(dtype), Shape(axes, strides), Shape(strides, strides + rank)};
    auto& inputs = call->request.inputs;
    if (role != nullptr) {
      inputs.emplace_back(role, Input(std::move(view), name));
    } else {
      auto& set = std::get<std::vector<NamedView>>(inputs.back().second.source);
      set.push_back({name, std::move(view)});
    }
  });
}

/// Says that the last array lies on a GPU, and is ready once that stream has done its work.
bool te_place_on_gpu(Call* call, int ordinal, CUstream_st* stream) {
  return succeeds([&] {
    std::optional<GpuStream>& gpu = call->request.inputs.back().second.gpu;
    // An input has one stream, and a set may come from several frameworks.
    if (gpu && gpu->stream != stream) const cuda::Visit wait(gpu->ordinal, gpu->stream);
    gpu = {ordinal, stream};
  });
}

bool te_add_rule(Call* call) {
  return succeeds([&] { call->request.rules.emplace_back(); });
}

/// Once there is a rule, options go to the last one, and "match" is its pattern.
bool te_add_option(Call* call, const char* name, const char* value) {
  return succeeds([&] {
    std::vector<Rule>& rules = call->request.rules;
    if (!rules.empty() && std::string_view(name) == "match") {
      rules.back().match.emplace_back(value);
    } else {
      (rules.empty() ? call->request.options : rules.back().options).emplace_back(name, value);
    }
  });
}

Result* te_evaluate(Call* call) {
  return guarded([&] {
    const DefaultFloatEnvironment ieee;
    return new Result(
        call->on_engine([&](Engine& engine) { return api::evaluate_on(&engine, call->request); }));
  });
}

void te_result_free(Result* result) {
  delete result;
}

bool te_result_passed(const Result* result) {
  return result->pass;
}

const char* te_result_text(const Result* result, int verbosity, std::size_t* size) {
  return text_from([&] { return terminal_text(*result, verbosity); }, size);
}

const char* te_result_report(const Result* result, const char* extension, std::size_t* size) {
  return text_from([&] { return result->report(extension); }, size);
}

/// Fails unless the path's extension names a report.
bool te_report_form(const char* path, bool* wants_pictures) {
  return succeeds([&] { *wants_pictures = report_form(path).wants_pictures; });
}

bool te_result_save(const Result* result, const char* path) {
  return succeeds([&] { result->save(path); });
}

TensorFile* te_file_open(const Call* call) {
  return guarded([&] {
    const DefaultFloatEnvironment ieee;
    const auto visits = api::visit_gpus(call->request);
    return new TensorFile(call->request);
  });
}

void te_file_free(TensorFile* file) {
  delete file;
}

const char* te_file_description(const TensorFile* file, std::size_t* size) {
  return text_from([&] { return file->description(); }, size);
}

bool te_file_copy(const TensorFile* file, Call* call, std::size_t index, const char* dtype,
                  char* out) {
  return succeeds([&] {
    const DefaultFloatEnvironment ieee;
    const auto visits = api::visit_gpus(call->request);
    call->on_engine([&](Engine& engine) { file->copy(index, parse_dtype(dtype), out, engine); });
  });
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace tensoreval::python
