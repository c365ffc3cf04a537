#include "rankbench/tools/compare/model/date.h"

#include <array>
#include <chrono>
#include <cstddef>
#include <cstring>
#include <ctime>
#include <initializer_list>

#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

// Reads the start of `text` into `fields` by the first of the formats that fits, and returns the
// rest. Null if none fits.
const char* ReadFields(const char* text, std::initializer_list<const char*> formats,
                       std::tm& fields) {
  for (const char* format : formats) {
    std::tm read = fields;
    if (const char* rest = strptime(text, format, &read)) {
      fields = read;
      return rest;
    }
  }
  return nullptr;
}

// strptime lets every month have 31 days.
bool IsInCalendar(const std::tm& fields) {
  const std::chrono::year year(fields.tm_year + 1900);
  return year >= std::chrono::year(1970) && (year / (fields.tm_mon + 1) / fields.tm_mday).ok();
}

}  // namespace

std::optional<double> ParseDate(std::string_view text) {
  const std::string terminated(text);
  std::tm fields{};
  const char* rest = ReadFields(terminated.c_str(),
                                {"%Y-%m-%d", "%Y_%m_%d", "%m/%d/%y", "%Y/%m/%d", "%Y%m%d"}, fields);
  if (rest == nullptr || !IsInCalendar(fields) || IsDigit(*rest)) return std::nullopt;
  if (*rest != '\0') {  // One character, such as "T", separates the time.
    rest = ReadFields(rest + 1, {"%T", "%H-%M-%S", "%R", "%H%M%S"}, fields);
    if (rest == nullptr) return std::nullopt;
    ReadFields(rest + std::strspn(rest, ".0123456789"), {" %z"}, fields);
  }
  const auto zone_seconds = fields.tm_gmtoff;  // timegm clears it.
  return static_cast<double>(timegm(&fields) - zone_seconds);
}

std::optional<double> DateInPath(std::string_view path) {
  std::optional<double> date;
  for (std::size_t at = path.find("20"); at != std::string_view::npos;
       at = path.find("20", at + 1)) {
    if (at > 0 && IsDigit(path[at - 1])) continue;
    const std::string_view rest = path.substr(at);
    const std::size_t length = rest.size() > 4 && IsDigit(rest[4]) ? 8 : 10;
    if (rest.size() < length || (rest.size() > length && IsDigit(rest[length]))) continue;
    if (const auto found = ParseDate(rest.substr(0, length))) date = found;
  }
  return date;
}

std::string FormatDate(double seconds, const char* pattern) {
  const auto time = static_cast<std::time_t>(seconds);
  std::tm fields{};
  gmtime_r(&time, &fields);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), pattern, &fields)};
}

}  // namespace rankbench::compare
