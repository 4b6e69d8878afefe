#include "shmsim/models/machine/network.hpp"

#include <algorithm>
#include <set>

#include "shmsim/base/errors.hpp"
#include "shmsim/base/files.hpp"
#include "shmsim/base/text.hpp"
#include "shmsim/base/toml_entries.hpp"
#include "shmsim/base/units.hpp"

namespace shmsim {
namespace {

constexpr int file_version = 1;
constexpr std::size_t max_network_file_bytes = 1 * mib;
constexpr std::size_t max_platform_bytes = 64 * mib;

template <auto member>
NetworkField network_time(std::string_view name, std::string_view help) {
  return field_at<NetworkParameters, member>(
      {.name = name, .help = help, .kind = Parameter::Kind::real, .range = {0, 1e8}});
}

struct BuiltInNetwork {
  std::string_view name;
  std::string_view text;
};

const std::initializer_list<BuiltInNetwork> built_in_networks{
#include "networks.inc"
};

void use_platform(Network& network, const std::filesystem::path& file) {
  network.platform = read_text_file(file, max_platform_bytes);
  network.platform_file = file;
}

void read_top(Network& network, const TomlEntry& entry, const std::filesystem::path& directory) {
  const std::string key = lower_case(entry.key);
  if (key == "description") {
    network.description = entry.value();
  } else if (key == "validation") {
    network.validation = entry.value();
  } else if (key == "platform") {
    use_platform(network, directory / entry.value());
  } else if (find_named(network_fields(), key) != nullptr) {
    throw InputError("{} belongs in the table of its origin, such as [estimated]", key);
  } else {
    refuse_unknown("key", entry.key, {"version", "description", "validation", "platform"});
  }
}

void read_into(Network& network, std::string_view text, const std::filesystem::path& file) {
  const std::vector<TomlEntry> entries = parse_toml(text, file.string(), file_version);
  if (entries.empty()) throw InputError("{} is empty: it gives no key", file.string());
  std::set<std::string_view> seen;
  for (const TomlEntry& entry : entries) {
    blaming(entry.origin, [&] {
      if (entry.table.empty()) return read_top(network, entry, file.parent_path());
      const auto origin = parse_enum<ParameterOrigin>("table", entry.table, origin_names);
      const NetworkField& field = parse_item("parameter", entry.key, network_fields());
      if (!seen.insert(field.name).second) throw InputError("{} is given twice", field.name);
      network.set(field, parse_number(entry.value()), origin);
    });
  }
}

/// Returns the defaults that a user's file overrides: the parameters of the default preset.
Network defaults_named(std::string_view name) {
  Network network{.name = std::string(name),
                  .parameters = load_network(default_network).parameters};
  for (const NetworkField& field : network_fields())
    network.origins[field.name] = ParameterOrigin::assumed;
  return network;
}

}  // namespace

std::span<const NetworkField> network_fields() {
  using P = NetworkParameters;
  // clang-format off
  static const std::vector<NetworkField> fields{
    network_time<&P::card_send_ns>("card_send_ns", "Time for a core to hand a packet to the card"),
    network_time<&P::card_receive_ns>("card_receive_ns", "Time for a core to take a completion from the card"),
    network_time<&P::card_rdma_ns>("card_rdma_ns", "Time for a core to set up a remote read"),
    network_time<&P::card_register_ns>("card_register_ns", "Fixed time to register a buffer for one-sided access, and to release it later"),
    network_time<&P::card_register_page_ns>("card_register_page_ns", "Extra time for each page of a buffer that is registered"),
    network_time<&P::card_message_ns>("card_message_ns", "Time for which a message occupies the sender's card, and the receiver's"),
    network_time<&P::card_dma_ns>("card_dma_ns", "Time for the card to fetch payload from memory"),
    field_at<P, &P::card_inline_bytes>({.name = "card_inline_bytes", .help = "The largest payload that a core writes directly to the card", .max = 4 * kib}),
    field_at<P, &P::card_packet_bytes>({.name = "card_packet_bytes", .help = "The largest message sent without a handshake", .min = line_bytes, .max = 64 * kib}),
    field_at<P, &P::card_numa>({.name = "card_numa", .help = "The NUMA node that the card is attached to", .kind = Parameter::Kind::count, .max = max_threads}),
    network_time<&P::link_ns>("link_ns", "Latency from a node to the switch; a route has two such links"),
    field_at<P, &P::link_gbps>({.name = "link_gbps", .help = "Bandwidth of that link each way, in gigabytes a second", .kind = Parameter::Kind::real, .range = {1e-4, 1e6}}),
  };
  // clang-format on
  return fields;
}

void Network::set(const NetworkField& field, double value, ParameterOrigin origin) {
  blaming(field.name, [&] { field.check(value); });
  if (!has_use_for(field)) {
    throw InputError("{} has no effect, as the links are in {}", field.name,
                     platform_file.string());
  }
  field.set(parameters, value);
  origins[field.name] = origin;
}

std::string Network::platform_for(int nodes) const {
  if (!platform_file.empty()) return platform;
  return fmt::format(R"(<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <cluster id="switch" prefix="node" suffix="" radical="0-{}" speed="1Gf" bw="{}GBps" lat="{}ns"/>
</platform>
)",
                     nodes - 1, parameters.link_gbps, parameters.link_ns);
}

Network load_network(std::string_view name, const std::filesystem::path& directory) {
  const std::string lower = lower_case(name);
  const std::filesystem::path file = directory / name;
  if (lower.ends_with(".xml")) {
    Network network = defaults_named(name);
    use_platform(network, file);
    return network;
  }
  if (lower.ends_with(".toml")) {
    Network network = defaults_named(name);
    read_into(network, read_text_file(file, max_network_file_bytes), file);
    return network;
  }
  const BuiltInNetwork* preset = std::ranges::find(built_in_networks, lower, &BuiltInNetwork::name);
  if (preset == built_in_networks.end()) {
    std::vector<std::string_view> choices = network_names();
    choices.insert(choices.end(), {"PLATFORM.xml", "NETWORK.toml"});
    refuse_unknown("network", name, choices);
  }
  Network network{std::string(preset->name)};
  read_into(network, preset->text, preset->name);
  return network;
}

std::vector<std::string_view> network_names() {
  return names_of(built_in_networks, &BuiltInNetwork::name);
}

}  // namespace shmsim
