// One tensor or image in the terminal.
#pragma once

#include <vector>

#include "lib/report/causes.h"
#include "lib/report/terminal/page.h"

namespace tensoreval {

/// A finding's message and its fix. `item` is null for a finding of the whole run.
void write_finding_lines(const Result& result, const Item* item, const Finding& finding,
                         Page& page);

/// The first `limit` causes. Findings that hold only together share a fix, and count as one.
void write_item_findings(const Result& result, const Item& item, std::size_t limit, Page& page);

/// A line for each gate, unless the only one failed and so stands in the headline.
void write_check_lines(const std::vector<Check>& checks, Page& page);

/// "conv2  FAIL  rel_l2 1.41", then the findings: the first two, or all under -v.
void write_item_cause(const Result& result, const Cause& cause, Page& page);

/// Metrics, tolerance, worst elements and pictures.
void write_item_evidence(const Result& result, const Item& item, Page& page);

}  // namespace tensoreval
