#pragma once

#include <string>
#include <string_view>

namespace rankbench {

// Each makes any bytes valid UTF-8 that shows as it is, with control characters spelled out.

std::string EscapeTerminal(std::string_view text);

// For text and attributes, in HTML too.
std::string EscapeXml(std::string_view text);

// For GitHub's Markdown, in a table too. It makes no link and mentions nobody.
std::string EscapeMarkdown(std::string_view text);

// Applies `escape` to each line and keeps the line breaks.
std::string EscapeLines(std::string_view text, std::string (*escape)(std::string_view));

}  // namespace rankbench
