#include "apps/python/native/tensor_file.h"

#include <algorithm>

#include "lib/report/json_writer.h"
#include "lib/tools/write/conversion.h"

namespace tensoreval::python {
namespace {

class MemorySink final : public Sink {
 public:
  explicit MemorySink(char* out) : next_(out) {}
  void write(std::string_view bytes) override {
    next_ = std::copy(bytes.begin(), bytes.end(), next_);
  }

 private:
  char* next_;
};

}  // namespace

TensorFile::TensorFile(const Request& request) {
  SoleOperand options;
  OptionTable table;
  declare(table, options);
  table.apply(request.options);
  set_ = options.open(files_, request.inputs.at(0).second, {.checks_stored_members = true});
  set_.require_readable();
}

void TensorFile::declare(OptionTable& table, SoleOperand& options) {
  declare_reading_options(table, options.readings);
  declare_set_options(table, options.selection, false);
}

std::string TensorFile::description() const {
  StringSink text;
  JsonWriter json(text);
  json.begin_object().key("is_set").boolean(set_.is_set);
  json.key("assumed").strings(set_.assumed(false)).key("skipped").strings(set_.skipped);
  json.key("tensors").begin_array();
  for (const Operand& member : set_.members) {
    json.begin_object().key("name").string(member.name);
    json.key("dtype").string(info_of(dtype_of_values(member.tensor)).torch_name);
    json.key("shape").integers(member.tensor.shape).end();
  }
  json.end().end();
  return text.text();
}

void TensorFile::copy(std::size_t index, DType dtype, char* out, Engine& engine) const {
  const TensorReader reader(set_.members.at(index).tensor);
  const Conversion conversion = {dtype};
  MemorySink sink(out);
  write_stream(conversion.stream(reader), engine, sink);
  if (index + 1 == set_.members.size()) files_.require_unchanged();
}

}  // namespace tensoreval::python
