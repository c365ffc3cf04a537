// JUnit's XML, which CI systems show as test results.

#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace rankbench::compare {

// `content` is XML. The names are plain text.
std::string TestCase(std::string_view family, std::string_view name, double seconds,
                     std::string_view content);

// The whole file. `cases` and `remarks` are XML.
std::string TestSuite(std::string_view cases, std::size_t tests, std::size_t failures,
                      std::size_t skipped, std::string_view remarks);

}  // namespace rankbench::compare
