#include "shmsim/models/machine/topology.hpp"

#include <algorithm>
#include <cctype>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <unordered_map>

#include <hwloc.h>
#include <unistd.h>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/process.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/units.hpp"
#include "shmsim/models/machine/processor.hpp"
#include "shmsim/models/machine/topology_settings.hpp"

namespace shmsim {
namespace {

// The sizes of caches that a description leaves out.
constexpr std::size_t typical_l1_bytes = 32 * kib;
constexpr std::size_t typical_l2_bytes = 1 * mib;
constexpr std::size_t typical_l3_bytes = 32 * mib;

/// The index is limited because hwloc's bitmaps grow to the highest index.
constexpr unsigned long max_os_index = 65'535;

using Tree = std::unique_ptr<hwloc_topology, decltype(&hwloc_topology_destroy)>;
using Bitmap = std::unique_ptr<hwloc_bitmap_s, decltype(&hwloc_bitmap_free)>;

/// An attribute of the root object. It lists the CPUs of the process's affinity, if that is
/// narrower than the cpuset.
constexpr const char* affinity_attribute = "ShmsimAffinity";

/// Creates a topology without hwloc's plugins. They only discover devices, which we do not need,
/// and they take longer to load than a simulation takes to run. Only an environment variable can
/// turn them off.
Tree empty_tree() {
  constexpr const char* plugins_path = "HWLOC_PLUGINS_PATH";
  const bool set_by_user = std::getenv(plugins_path) != nullptr;
  if (!set_by_user) setenv(plugins_path, "", 1);
  hwloc_topology_t tree = nullptr;
  const int status = hwloc_topology_init(&tree);
  if (!set_by_user) unsetenv(plugins_path);
  if (status != 0) throw RunError("hwloc cannot start: {}", std::strerror(errno));
  return {tree, hwloc_topology_destroy};
}

[[noreturn]] void refuse_size() {
  throw InputError("the topology is past the limit of {} hardware threads", max_threads);
}

/// Multiplies the counts of all levels, so that an oversized topology can be refused before hwloc
/// spends time building it. A level is `TYPE:COUNT` or `COUNT`. Brackets hold attributes or memory.
double count_synthetic_threads(const std::string& description) {
  double threads = 1;
  const char* rest = description.c_str();
  while (*rest != '\0') {
    if (*rest == '(' || *rest == '[') {
      rest += std::strcspn(rest, *rest == '(' ? ")" : "]");
    } else if (std::isalpha(static_cast<unsigned char>(*rest)) != 0) {
      rest += std::strcspn(rest, ":");
    } else {
      char* end = nullptr;
      threads *= static_cast<double>(std::max(1UL, std::strtoul(rest, &end, 0)));
      rest = std::max<const char*>(end, rest + 1);
    }
  }
  return threads;
}

void check_indexes(const std::string& description) {
  constexpr std::string_view attribute = "indexes=";
  for (std::size_t at = 0; (at = description.find(attribute, at)) != std::string::npos;) {
    at += attribute.size();
    const std::string list = description.substr(at, description.find_first_of(" )", at) - at);
    for (const std::string_view index : split(list, ',')) {
      if (std::strtoul(std::string(index).c_str(), nullptr, 10) <= max_os_index) continue;
      throw InputError("the index {} is not from 0 to {}", index, max_os_index);
    }
  }
}

void load_synthetic(const Tree& tree, const std::string& description) {
  check_indexes(description);
  if (count_synthetic_threads(description) > max_threads) refuse_size();
  if (hwloc_topology_set_synthetic(tree.get(), description.c_str()) != 0 ||
      hwloc_topology_load(tree.get()) != 0) {
    throw InputError(
        "'{}' is not a synthetic topology such as \"pack:2 numa:1 l3:1 core:8 pu:1\", which gives "
        "the count of each level and ends in pu{}",
        description,
        description.find('(') == std::string::npos ? "" : "; a cache may have (size=BYTES)");
  }
}

/// Tries `action` in a child process, where a crash does no harm and leaves no core file.
template <class Action>
bool succeeds_in_child(Action action) {
  const auto body = [&] {
    for (const int crash : {SIGSEGV, SIGABRT}) std::signal(crash, [](int) { _exit(1); });
    return action() ? 0 : 1;
  };
  return ChildProcess("a process", body).wait() == 0;
}

/// Strips what hwloc's built-in parser rejects: comments, carriage returns and any text before the
/// root element.
std::string bare_root_of(std::string_view xml) {
  std::string text;
  while (!xml.empty()) {
    const std::size_t comment = std::min(xml.find("<!--"), xml.size());
    text += xml.substr(0, comment);
    constexpr std::string_view comment_end = "-->";
    const std::size_t end = xml.find(comment_end, comment);
    xml = end == std::string_view::npos ? "" : xml.substr(end + comment_end.size());
  }
  std::erase(text, '\r');

  const std::size_t start = text.find("<topology");
  if (start == std::string::npos) {
    throw InputError("there is no <topology> element; save one with `lstopo FILE.xml`");
  }
  const std::size_t end = text.find("</topology>", start);
  if (end == std::string::npos) throw InputError("the XML is cut short: </topology> is missing");
  if (text.find("<topology", end) != std::string::npos) {
    throw InputError("there are several <topology> elements; keep that of one node");
  }
  return text.erase(0, start);
}

void load_xml(const Tree& tree, std::string_view xml) {
  const std::string root = bare_root_of(xml);
  const auto load = [&] {
    const int bytes_with_terminator = static_cast<int>(root.size() + 1);
    return hwloc_topology_set_xmlbuffer(tree.get(), root.c_str(), bytes_with_terminator) == 0 &&
           hwloc_topology_load(tree.get()) == 0;
  };
  // hwloc crashes on some damaged files, such as one with an object that lacks complete_cpuset.
  if (succeeds_in_child(load) && load()) return;

  constexpr std::string_view versioned = "<topology version=\"";
  const long major = root.starts_with(versioned) ? std::atol(&root[versioned.size()]) : 1;
  if (major > HWLOC_VERSION_MAJOR) {
    throw InputError(
        "the XML has format version {}, which is newer than hwloc {} reads; save it again with "
        "`lstopo --export-xml-flags v2 FILE.xml`",
        major, HWLOC_VERSION);
  }
  throw InputError(
      "hwloc cannot read this XML, which must be as `lstopo FILE.xml` wrote it; "
      "HWLOC_XML_VERBOSE=1 shows why");
}

/// Numbers objects in the order in which they are first met.
class Numbering {
 public:
  int operator()(hwloc_obj_t object) { return numbers_.try_emplace(object, count()).first->second; }
  int count() const { return static_cast<int>(numbers_.size()); }

 private:
  std::unordered_map<hwloc_obj_t, int> numbers_;
};

hwloc_obj_t ancestor(const Tree& tree, hwloc_obj_t thread, hwloc_obj_type_t type,
                     hwloc_obj_t otherwise = nullptr) {
  hwloc_obj_t found = hwloc_get_ancestor_obj_by_type(tree.get(), type, thread);
  // Xeon Phi reports the cache in front of its memory as an L3.
  const bool is_memory = found != nullptr && found->subtype != nullptr &&
                         std::string_view(found->subtype) == "MemorySideCache";
  return found == nullptr || is_memory ? otherwise : found;
}

/// Several memories beside the same cores count as one NUMA node.
hwloc_obj_t nearest_with_memory(hwloc_obj_t thread, hwloc_obj_t otherwise) {
  for (hwloc_obj_t object = thread; object != nullptr; object = object->parent) {
    if (object->memory_arity > 0) return object;
  }
  return otherwise;
}

/// Returns 0 if the description gives no size.
std::size_t size_of(hwloc_obj_t cache) {
  const std::size_t bytes = cache->attr->cache.size;
  if (bytes == 0 || (bytes >= min_cache_bytes && bytes <= max_cache_bytes)) return bytes;
  throw InputError("an L{} has {} bytes, but must have from {}iB to {}iB", cache->attr->cache.depth,
                   bytes, format_size(min_cache_bytes), format_size(max_cache_bytes));
}

/// Cores that share an L1 or an L2 get equal parts of it.
std::size_t share_of(const Tree& tree, hwloc_obj_t cache, std::size_t otherwise) {
  if (cache == nullptr || size_of(cache) == 0) return otherwise;
  const int cores =
      hwloc_get_nbobjs_inside_cpuset_by_type(tree.get(), cache->cpuset, HWLOC_OBJ_CORE);
  return size_of(cache) / std::max(1, cores);
}

Topology flatten(const Tree& tree) {
  const int threads = hwloc_get_nbobjs_by_type(tree.get(), HWLOC_OBJ_PU);
  if (threads > max_threads) refuse_size();

  Topology topology{.processor = processor_of(tree.get())};
  const std::set<unsigned> efficiency_threads = efficiency_threads_of(tree.get());
  Numbering cores;
  Numbering l3s;
  Numbering numa_nodes;
  Numbering sockets;
  for (int position = 0; position < threads; ++position) {
    hwloc_obj_t thread = hwloc_get_obj_by_type(tree.get(), HWLOC_OBJ_PU, position);
    hwloc_obj_t socket = ancestor(tree, thread, HWLOC_OBJ_PACKAGE, hwloc_get_root_obj(tree.get()));
    hwloc_obj_t l1 = ancestor(tree, thread, HWLOC_OBJ_L1CACHE);
    hwloc_obj_t l2 = ancestor(tree, thread, HWLOC_OBJ_L2CACHE);
    hwloc_obj_t l3 = ancestor(tree, thread, HWLOC_OBJ_L3CACHE);
    const Location location{.thread = position,
                            .core = cores(ancestor(tree, thread, HWLOC_OBJ_CORE, thread)),
                            .l3 = l3s(l3 != nullptr ? l3 : socket),
                            .numa = numa_nodes(nearest_with_memory(thread, socket)),
                            .socket = sockets(socket)};
    topology.threads.push_back({location, thread->os_index});

    if (location.core == std::ssize(topology.cores)) {
      topology.cores.push_back({share_of(tree, l1, typical_l1_bytes),
                                share_of(tree, l2, typical_l2_bytes),
                                efficiency_threads.contains(thread->os_index)});
    }
    if (location.l3 == std::ssize(topology.l3_bytes)) {
      const std::size_t absent = l1 == nullptr && l2 == nullptr ? typical_l3_bytes : 0;
      topology.l3_bytes.push_back(l3 != nullptr ? size_of(l3) : absent);
    }
  }
  topology.numa_nodes = numa_nodes.count();
  topology.sockets = sockets.count();
  return topology;
}

/// Reads a list such as `0-3,8`. Returns null if it is none.
Bitmap parse_index_list(std::string_view list) {
  Bitmap indexes(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  try {
    for (const std::string_view range : split(list, ',')) {
      const std::size_t dash = range.find('-');
      const auto first = parse_integer(trim(range.substr(0, dash)), 0, max_os_index);
      const auto last = dash == std::string_view::npos
                            ? first
                            : parse_integer(trim(range.substr(dash + 1)), first, max_os_index);
      hwloc_bitmap_set_range(indexes.get(), static_cast<unsigned>(first), static_cast<int>(last));
    }
  } catch (const InputError&) {
    indexes.reset();
  }
  return indexes;
}

void restrict_to(const Tree& tree, const char* cpus) {
  const Bitmap kept = parse_index_list(cpus);
  if (!kept || hwloc_topology_restrict(tree.get(), kept.get(), 0) != 0) {
    throw InputError("{} '{:.80}' is no list of the topology's CPUs", affinity_attribute, cpus);
  }
}

void mark_efficiency_cores(Topology& topology, const std::string& list) {
  const Bitmap marked = parse_index_list(list);
  if (!marked || hwloc_bitmap_last(marked.get()) >= std::ssize(topology.cores)) {
    throw InputError(
        "efficiency_cores '{:.80}' is no list of cores from 0 to {}, such as \"0-1,3\"", list,
        topology.cores.size() - 1);
  }
  for (unsigned core = 0; core < topology.cores.size(); ++core) {
    topology.cores[core].is_efficiency_core = hwloc_bitmap_isset(marked.get(), core) != 0;
  }
}

/// Records this process's affinity in `affinity_attribute`. Returns false if hwloc fails.
bool add_affinity(const Tree& tree) {
  const Bitmap affinity(hwloc_bitmap_alloc(), hwloc_bitmap_free);
  if (hwloc_get_cpubind(tree.get(), affinity.get(), HWLOC_CPUBIND_THREAD) != 0) return false;
  hwloc_obj_t root = hwloc_get_root_obj(tree.get());
  if (hwloc_bitmap_isincluded(root->cpuset, affinity.get()) != 0) return true;
  std::string cpus(hwloc_bitmap_list_snprintf(nullptr, 0, affinity.get()), '\0');
  hwloc_bitmap_list_snprintf(cpus.data(), cpus.size() + 1, affinity.get());
  return hwloc_obj_add_info(root, affinity_attribute, cpus.c_str()) >= 0;
}

}  // namespace

Topology parse_topology(const TopologyText& description) {
  const Tree tree = empty_tree();
  if (description.language == TopologyText::Language::synthetic) {
    load_synthetic(tree, description.text);
  } else {
    load_xml(tree, description.text);
  }
  Topology topology = flatten(tree);
  std::vector<Topology::Thread> unrestricted = topology.threads;
  if (const char* cpus =
          hwloc_obj_get_info_by_name(hwloc_get_root_obj(tree.get()), affinity_attribute)) {
    restrict_to(tree, cpus);
    topology = flatten(tree);
  }
  topology.launcher_threads = std::move(unrestricted);
  // hwloc makes up a page size for a synthetic description.
  if (description.language == TopologyText::Language::xml) {
    topology.page_bytes = page_bytes_of(tree.get());
  }
  if (!description.efficiency_cores.empty()) {
    mark_efficiency_cores(topology, description.efficiency_cores);
  }
  return topology;
}

TopologyText describe_host() {
  const Tree tree = empty_tree();
  // Skip hwloc's x86 component, which would migrate this process to every hardware thread in turn.
  // Linux reports all that we need.
  hwloc_topology_set_components(tree.get(), HWLOC_TOPOLOGY_COMPONENTS_FLAG_BLACKLIST, "x86");
  char* xml = nullptr;
  int bytes = 0;
  if (hwloc_topology_load(tree.get()) != 0 || !add_affinity(tree) ||
      hwloc_topology_export_xmlbuffer(tree.get(), &xml, &bytes, 0) != 0) {
    throw RunError("hwloc cannot describe this host: {}", std::strerror(errno));
  }
  TopologyText description{TopologyText::Language::xml, xml};
  hwloc_free_xmlbuffer(tree.get(), xml);
  return description;
}

bool have_same_shape(const Topology& first, const Topology& second) {
  const auto location = &Topology::Thread::location;
  return std::ranges::equal(first.threads, second.threads, {}, location, location);
}

std::string summary(const Topology& topology) {
  const auto l3s = std::ssize(topology.l3_bytes) - std::ranges::count(topology.l3_bytes, 0);
  return fmt::format("{}, {}, {}, {}, {}", counted(topology.sockets, "socket"),
                     counted(topology.numa_nodes, "NUMA node"), counted(l3s, "L3"),
                     counted(std::ssize(topology.cores), "core"),
                     counted(std::ssize(topology.threads), "thread"));
}

}  // namespace shmsim
