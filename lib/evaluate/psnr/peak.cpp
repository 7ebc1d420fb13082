#include "lib/evaluate/psnr/peak.h"

#include <algorithm>
#include <cmath>

#include "lib/base/fail.h"

namespace tensoreval {
namespace {

constexpr double kBytePeak = 255;
constexpr double kWordPeak = 65535;

/// Empty when no pair of values is finite: such images fail whatever the peak.
std::optional<double> largest_golden(const PsnrRecord& record) {
  std::optional<double> largest;
  for (const auto& [index, image] : record.totals.images) {
    if (image.nonfinite_pairs < image.elements) {
      largest = std::max(largest.value_or(0), image.max_abs_golden);
    }
  }
  return largest;
}

std::optional<double> largest_among(const PsnrRecords& records, PeakOrigin origin) {
  std::optional<double> largest;
  for (const PsnrRecord& record : records) {
    if (record.peak_origin == origin) largest = std::max(largest, largest_golden(record));
  }
  return largest;
}

/// Of 8, 10, 12 and so on, the fewest that hold the value.
int bit_depth_of(double largest) {
  int bits = 8;
  while (largest >= (1 << bits)) bits += 2;
  return bits;
}

bool holds_bytes(const Operand& operand) {
  return operand.tensor.dtype == DType::u8 || operand.tensor.dtype == DType::i8;
}

/// 0 if its format states none.
double stated_peak(const Operand& operand) {
  if (!operand.signal || operand.tensor.affine.scale != 1) return 0;
  // Tools write 65535 above 16-bit images of any depth, so that says no more than the type does.
  const Signal& stated = *operand.signal;
  return stated.peak < kWordPeak || !stated.planes.empty() ? stated.peak : 0;
}

/// GOLDEN's, else TEST's. TEST cannot widen GOLDEN's type, nor lift the doubt about a 16-bit range.
double stated_peak(const Operand& golden, const Operand& test) {
  if (const double own = stated_peak(golden); own > 0) return own;
  const double other = golden.tensor.affine.scale == 1 ? stated_peak(test) : 0;
  return (holds_bytes(golden) ? other <= kBytePeak : other < kWordPeak) ? other : 0;
}

[[noreturn]] void refuse_guessed_peak(const PsnrRecord& record, double largest) {
  fail(
      "{}: its largest magnitude is {:g}, so the peak is unlikely to be 255; give the range of the "
      "values with --peak{}",
      record.label, largest, largest <= 1 ? ", as in --peak 1 for 0 to 1" : "");
}

}  // namespace

void choose_peak(std::optional<double> given, const Operand& golden, const Operand& test,
                 PsnrRecord& record) {
  if (given) {
    record.peak = *given;
    return;
  }
  const DType dtype = golden.tensor.dtype;
  const bool is_scaled = golden.tensor.affine.scale != 1;
  if (const double stated = stated_peak(golden, test); stated > 0) {
    record.peak = stated;
    record.assumed.push_back(fmt::format("peak {}, as the format says", record.peak));
    return;
  }
  record.peak_origin = PeakOrigin::guessed;
  if (!is_scaled && holds_bytes(golden)) record.peak_origin = PeakOrigin::byte_range;
  if (!is_scaled && (dtype == DType::u16 || dtype == DType::i16)) {
    record.peak_origin = PeakOrigin::word_range;
  }
  record.peak = record.peak_origin == PeakOrigin::word_range ? kWordPeak : kBytePeak;
  record.assumed.push_back(
      fmt::format("peak {} for {}{}", record.peak, is_scaled ? "scaled " : "", name_of(dtype)));
}

void require_plausible_peaks(const PsnrRecords& records) {
  // A black frame says nothing about the range, so it follows the rest of its set.
  const PsnrRecord* black = nullptr;
  bool is_borne_out = false;
  for (const PsnrRecord& record : records) {
    if (record.peak_origin != PeakOrigin::guessed) continue;
    const std::optional<double> largest = largest_golden(record);
    if (!largest) continue;
    if (*largest == 0) {
      black = &record;
    } else if (*largest <= 4 || *largest > 1024) {
      refuse_guessed_peak(record, *largest);
    } else {
      is_borne_out = true;
    }
  }
  if (black != nullptr && !is_borne_out) refuse_guessed_peak(*black, 0);
}

std::optional<RivalPeaks> rival_peaks(const PsnrRecords& records) {
  std::optional<RivalPeaks> rival;
  for (const PeakOrigin origin : {PeakOrigin::word_range, PeakOrigin::guessed}) {
    const bool is_word = origin == PeakOrigin::word_range;
    const double usual = is_word ? kWordPeak : kBytePeak;
    const std::optional<double> largest = largest_among(records, origin);
    if (!largest) continue;
    const double peak = is_word ? (1 << bit_depth_of(*largest)) - 1 : *largest;
    if (peak > usual / 2) continue;
    if (!rival) rival = {records};
    rival->doubt =
        fmt::format("its values go no higher than {:g}, and the peak may be {:g} and not {}",
                    *largest, peak, usual);
    for (PsnrRecord& record : rival->records) {
      if (record.peak_origin == origin) record.peak = peak;
    }
  }
  return rival;
}

std::optional<Finding> unused_range_finding(const PsnrRecords& records) {
  const std::optional<double> largest = largest_among(records, PeakOrigin::word_range);
  if (!largest || *largest >= 4096) return std::nullopt;

  const int bits = bit_depth_of(*largest);
  const int peak = (1 << bits) - 1;
  return Finding{
      .kind = FindingKind::peak,
      .message = fmt::format("GOLDEN is stored in 16 bits but goes no higher than {}. If it is "
                             "{}-bit data, the peak of 65535 makes every PSNR {:.1f} dB too high.",
                             *largest, bits, 20 * std::log10(kWordPeak / peak)),
      .fields = {{"value", Number(static_cast<std::int64_t>(*largest))}},
      .fix = {{"peak", peak}}};
}

}  // namespace tensoreval
