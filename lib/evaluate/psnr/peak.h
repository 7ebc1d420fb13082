// The peak of PSNR when the user gives none, and whether the data bear it out.
#pragma once

#include <optional>

#include "lib/evaluate/psnr/record.h"
#include "lib/inputs/operand.h"

namespace tensoreval {

/// Sets the record's peak, and says so among its assumptions.
void choose_peak(std::optional<double> given, const Operand& golden, const Operand& test,
                 PsnrRecord& record);

/// Throws an Error that asks for --peak when a GOLDEN makes the guess of 255 implausible.
void require_plausible_peaks(const PsnrRecords& records);

/// The finding `peak`: 16-bit images that use 12 bits or fewer.
std::optional<Finding> unused_range_finding(const PsnrRecords& records);

/// The records with the lowest peak that the values allow, in place of a doubtful default.
struct RivalPeaks {
  PsnrRecords records;
  std::string doubt;
};

/// Empty if the values bear out every default peak.
std::optional<RivalPeaks> rival_peaks(const PsnrRecords& records);

}  // namespace tensoreval
