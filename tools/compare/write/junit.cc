#include "rankbench/tools/compare/write/junit.h"

#include <cmath>
#include <cstddef>
#include <string>
#include <string_view>

#include "rankbench/common/report/escape.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {

std::string TestCase(std::string_view family, std::string_view name, double seconds,
                     std::string_view content) {
  return Format("    <testcase classname=\"{}\" name=\"{}\" time=\"{:.9f}\">{}</testcase>\n",
                EscapeXml(family), EscapeXml(name), std::isnan(seconds) ? 0 : seconds, content);
}

std::string TestSuite(std::string_view cases, std::size_t tests, std::size_t failures,
                      std::size_t skipped, std::string_view remarks) {
  const std::string totals =
      Format(R"(name="rankbench-compare" tests="{}" failures="{}" errors="0")", tests, failures);
  return Format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites {0}>
  <testsuite {0} skipped="{1}">
{2}    <system-out>{3}</system-out>
  </testsuite>
</testsuites>
)",
                totals, skipped, cases, remarks);
}

}  // namespace rankbench::compare
