// `wrong_dtype` and `byte_swapped`: a raw TEST was read with the wrong dtype or byte order.
#include <fmt/core.h>

#include "lib/base/parse.h"
#include "lib/diagnose/causes/causes.h"

#include <algorithm>

namespace tensoreval::diagnosis {
namespace {

/// The order matters: if two dtypes fit equally well, the first is reported.
std::vector<DType> types_commonest_first() {
  std::vector<DType> types = {DType::f32, DType::f16, DType::bf16, DType::f64, DType::u8,
                              DType::i8,  DType::i32, DType::i64,  DType::i16};
  for (const DType dtype : kAllDTypes) {
    const bool is_listed = std::find(types.begin(), types.end(), dtype) != types.end();
    if (!is_listed && dtype != DType::boolean) types.push_back(dtype);
  }
  return types;
}

class Reinterpreter {
 public:
  Reinterpreter(const Suspect& suspect, double unit, std::deque<Reading>& readings)
      : suspect_(suspect), given_(suspect.pair.test), unit_(unit), readings_(readings) {}

  /// With the same element size no element moves, so the existing view only changes its dtype.
  void add_of_same_size(DType dtype) {
    Reading& reading = add(retyped(given_, dtype, given_.big_endian), readings_.front().options);
    reading.unsliced_points = readings_.front().unsliced_points;
    add_other_byte_order(reading);
  }

  /// Also covers a buffer that was sized for the assumed dtype but filled with a narrower one.
  void add_of_other_size(DType dtype) {
    const Tensor& golden = suspect_.pair.golden;
    const Tensor& stored = suspect_.reading.stored;
    const bool is_start = suspect_.totals != nullptr;
    const std::int64_t bytes = suspect_.reading.bytes;
    if (is_start ? size_of(dtype) > size_of(given_.dtype) : bytes % size_of(dtype) != 0) return;
    Fix fix = {{.dtype = dtype}};
    if (is_start) {
      fix.test.shape = stored.shape;
      fix.test.offset = stored.offset;
    } else if (!suspect_.reading.slice && bytes != golden.count() * size_of(dtype)) {
      // With elements to spare it may be padded, if the type is a common one.
      using enum DType;
      const bool is_common = dtype == f16 || dtype == bf16 || dtype == u8 || dtype == i8;
      const std::int64_t count = bytes / size_of(dtype);
      if (is_common && stored.rank() == 1 && count > golden.count()) {
        Tensor flat = dense_tensor(stored.source, dtype, {count}, stored.offset);
        flat.affine = stored.affine;
        add(flat, suspect_.reading).may_be_rearranged = false;
      }
      return;
    }
    const std::optional<TensorPair> pair = suspect_.pair_with(fix);
    if (!pair || pair->golden.shape != golden.shape || pair->golden.dtype != golden.dtype) return;
    TestReading options = suspect_.reading;
    options.stored = options.unsliced = pair->test;
    Reading& reading = add(pair->test, options);
    reading.fix = fix;
    add_other_byte_order(reading);
  }

  void add_other_byte_order(const Reading& base) {
    const Tensor& tensor = base.test.tensor();
    if (size_of(tensor.dtype) == 1) return;
    Reading& reading = add(retyped(tensor, tensor.dtype, !tensor.big_endian), base.options);
    reading.unsliced_points = base.unsliced_points;
    reading.fix = base.fix;
    const char* const order = tensor.big_endian ? "little" : "big";
    reading.fix.test.big_endian = !tensor.big_endian;
    reading.findings.push_back({FindingKind::byte_swapped,
                                fmt::format("TEST's bytes are {}-endian.", order),
                                {{"dtype", std::string(name_of(tensor.dtype))}},
                                {}});
    reading.cost *= kCauseCost;
  }

 private:
  static Tensor retyped(Tensor tensor, DType dtype, bool big_endian) {
    tensor.dtype = dtype;
    tensor.big_endian = big_endian;
    return tensor;
  }

  Reading& add(const Tensor& tensor, const TestReading& options) {
    Reading& reading = readings_.emplace_back(tensor, unit_, true);
    reading.options = options;
    reading.options.stored = retyped(options.stored, tensor.dtype, tensor.big_endian);
    reading.options.unsliced = retyped(options.unsliced, tensor.dtype, tensor.big_endian);
    if (tensor.dtype == given_.dtype) return reading;
    const std::string name(name_of(tensor.dtype));
    reading.cost = kCauseCost;
    reading.fix.test.dtype = tensor.dtype;
    reading.findings = {{FindingKind::wrong_dtype,
                         fmt::format("TEST's bytes are {}, not {}.", name, name_of(given_.dtype)),
                         {{"dtype", name}},
                         {}}};
    return reading;
  }

  const Suspect& suspect_;
  const Tensor& given_;
  double unit_;
  std::deque<Reading>& readings_;
};

}  // namespace

void add_reinterpretations(const Suspect& suspect, double unit, std::deque<Reading>& readings) {
  if (!suspect.reading.is_raw) return;
  const DType given = suspect.pair.test.dtype;
  const bool counts_agree = suspect.pair.test.count() == suspect.pair.golden.count();
  Reinterpreter reinterpreter(suspect, unit, readings);
  if (counts_agree) reinterpreter.add_other_byte_order(readings.front());
  for (const DType dtype : types_commonest_first()) {
    if (size_of(dtype) != size_of(given)) {
      reinterpreter.add_of_other_size(dtype);
    } else if (dtype != given && counts_agree) {
      reinterpreter.add_of_same_size(dtype);
    }
  }
}

}  // namespace tensoreval::diagnosis
