// Writes the XML that lstopo would save on a machine with two cores.
#pragma once

#include <string>

#include <fmt/core.h>

namespace shmsim::test {

inline std::string info(std::string_view name, std::string_view value) {
  return fmt::format("<info name=\"{}\" value=\"{}\"/>\n", name, value);
}

/// `package` holds the processor's attributes, and `after_tree` what follows the objects.
inline std::string lstopo_text(std::string_view package, std::string_view after_tree = "",
                               int page_bytes = 4096) {
  const auto object = [](std::string_view type, int index, int cpus, const std::string& inside) {
    return fmt::format(
        "<object type=\"{0}\" os_index=\"{1}\" cpuset=\"{2:#x}\" complete_cpuset=\"{2:#x}\" "
        "nodeset=\"0x1\" complete_nodeset=\"0x1\">\n{3}</object>\n",
        type, index, cpus, inside);
  };
  std::string inside(package);
  inside +=
      object("NUMANode", 0, 3, fmt::format("<page_type size=\"{}\" count=\"9\"/>\n", page_bytes));
  for (const int core : {0, 1}) {
    inside += object("Core", core, 1 << core, object("PU", core, 1 << core, ""));
  }
  return fmt::format("<topology version=\"2.0\">\n{}{}</topology>\n",
                     object("Machine", 0, 3, object("Package", 0, 3, inside)), after_tree);
}

}  // namespace shmsim::test
