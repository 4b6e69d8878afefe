#include "shmsim/tools/report/html.hpp"

#include <span>

#include <fmt/core.h>

#include "shmsim/tools/report/page_data.hpp"

namespace shmsim {
namespace {

struct EmbeddedFile {
  std::string_view name;
  std::string_view text;
};

// The page's own scripts come after the libraries, in any order.
const std::initializer_list<EmbeddedFile> script_files{
#include "page_libraries.inc"
#include "page_scripts.inc"
};

const std::initializer_list<EmbeddedFile> style_files{
#include "page_styles.inc"
};

const std::initializer_list<EmbeddedFile> frame_file{
#include "page_frame.inc"
};

std::string elements_of(std::string_view tag, std::span<const EmbeddedFile> files) {
  std::string text;
  for (const EmbeddedFile& file : files)
    text += fmt::format("<{0}>\n{1}\n</{0}>\n", tag, file.text);
  return text;
}

}  // namespace

void require_html() {}

std::string format_html(const Report& report, std::string_view command) {
  return fmt::format(fmt::runtime(frame_file.begin()->text),
                     fmt::arg("styles", elements_of("style", style_files)),
                     fmt::arg("data", format_page_data(report, command)),
                     fmt::arg("scripts", elements_of("script", script_files)));
}

}  // namespace shmsim
