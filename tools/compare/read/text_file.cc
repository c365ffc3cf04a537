#include "rankbench/tools/compare/read/text_file.h"

#include <boost/endian/conversion.hpp>
#include <boost/nowide/utf/convert.hpp>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <string_view>
#include <utility>

#include "rankbench/common/base/error.h"
#include "rankbench/tools/compare/model/format.h"

namespace rankbench::compare {
namespace {

using boost::endian::order;

constexpr std::size_t kPieceBytes = 256 * kKiB;

std::string FromUtf16(std::string_view bytes, order byte_order) {
  std::u16string units(bytes.size() / 2, 0);
  std::memcpy(units.data(), bytes.data(), 2 * units.size());
  for (char16_t& unit : units) {
    boost::endian::conditional_reverse_inplace(unit, byte_order, order::native);
  }
  return boost::nowide::utf::convert_string<char>(units.data(), units.data() + units.size());
}

}  // namespace

std::ifstream OpenFile(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw InputError(std::strerror(errno));
  return file;
}

TextStream::TextStream(std::istream& bytes) : bytes_(&bytes) {
  std::string start = Next();
  if (start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff")) {
    AppendRest(start);
    converted_.str(FromUtf16(start, start.front() == '\xff' ? order::little : order::big));
    bytes_ = &converted_;
    start = Next();
  }
  constexpr std::string_view kMark = "\xef\xbb\xbf";
  if (start.starts_with(kMark)) start.erase(0, kMark.size());
  first_ = std::move(start);
}

std::string TextStream::Next() {
  if (!first_.empty() || bytes_->eof()) return std::exchange(first_, {});
  std::string piece(kPieceBytes, 0);
  bytes_->read(piece.data(), std::ssize(piece));
  if (bytes_->bad()) throw InputError(std::strerror(errno));
  piece.resize(bytes_->gcount());
  return piece;
}

void TextStream::AppendRest(std::string& text) {
  const auto check = [](std::size_t bytes) {
    if (bytes <= kMaxFileBytes) return bytes;
    throw InputError(Format("it is larger than the limit of {}", FormatBytes(kMaxFileBytes)));
  };
  // A file knows how much is left, and a pipe does not.
  text.reserve(check(text.size() + std::max<std::streamsize>(bytes_->rdbuf()->in_avail(), 0)));
  for (std::string piece = Next(); !piece.empty(); piece = Next()) {
    check(text.size() + piece.size());
    text += piece;
  }
}

std::string ReadText(const std::string& path) {
  std::ifstream file = OpenFile(path);
  std::string text;
  TextStream(file).AppendRest(text);
  return ValidUtf8(std::move(text));
}

}  // namespace rankbench::compare
