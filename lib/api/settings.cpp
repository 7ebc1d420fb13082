#include "lib/api/settings.h"

#include "lib/base/fail.h"

namespace tensoreval::api {

ToleranceOptions tolerance_options(const MatchSettings& settings) {
  for (const double bound : {settings.atol.value_or(0), settings.rtol.value_or(0)}) {
    if (bound < 0 || !is_finite(bound))
      fail("a tolerance of {} is not finite and 0 or more", bound);
  }
  if (settings.computed_as && !is_float(*settings.computed_as)) {
    fail("computed_as takes a float type");
  }
  return {.atol = settings.atol,
          .rtol = settings.rtol,
          .column = settings.computed_as,
          .equal_nan = settings.equal_nan};
}

}  // namespace tensoreval::api
