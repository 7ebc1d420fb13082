#include "lib/metrics/proportion.h"

#include "tests/support/catch.h"

namespace tensoreval::testing {

TEST_CASE("Wilson's interval is the one that SciPy gives") {
  const PercentInterval interval = wilson_interval(81, 263);
  CHECK(interval.low == Approx(25.5288519878274).epsilon(1e-12));
  CHECK(interval.high == Approx(36.62095769828).epsilon(1e-12));
  CHECK(wilson_interval(0, 20).low == 0);
  CHECK(wilson_interval(20, 20).high == 100);
}

TEST_CASE("McNemar's test is SciPy's exact binomial test, at any size") {
  struct Case {
    std::int64_t first, second;
    double p;
  };
  for (const Case& each :
       {Case{0, 0, 1}, Case{7, 7, 1}, Case{0, 5, 0.0625}, Case{12, 3, 0.03515625},
        Case{0, 1000, 1.86652723701e-301}, Case{4900, 5100, 0.0465855277049},
        Case{3000100000, 3000000000, 0.196713809672}}) {
    INFO(each.first << " against " << each.second);
    CHECK(mcnemar_p(each.first, each.second) == Approx(each.p).epsilon(1e-7).scale(0));
  }
}

}  // namespace tensoreval::testing
