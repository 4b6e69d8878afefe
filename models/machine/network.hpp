// The network between nodes: a card in each node, and a SimGrid platform that connects the cards.
// docs/model.md describes both.
#pragma once

#include <filesystem>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "shmsim/models/machine/machine.hpp"

namespace shmsim {

struct NetworkParameters {
  // The time that a core spends.
  double card_send_ns = 0;
  double card_receive_ns = 0;
  double card_rdma_ns = 0;
  double card_register_ns = 0;
  double card_register_page_ns = 0;

  // The properties of the card.
  double card_message_ns = 0;
  double card_dma_ns = 0;
  double card_inline_bytes = 0;
  double card_packet_bytes = 0;
  double card_numa = 0;

  // The link from each node to a single switch. These apply only if there is no platform file.
  double link_ns = 0;
  double link_gbps = 0;
};

/// Describes one field of `NetworkParameters` for files, `--set` and listings.
using NetworkField = FieldOf<NetworkParameters>;

std::span<const NetworkField> network_fields();

struct Network {
  /// Throws InputError if the value is outside the field's range, or the field has no effect here.
  void set(const NetworkField& field, double value, ParameterOrigin origin);
  bool has_use_for(const NetworkField& field) const {
    return platform_file.empty() || !field.name.starts_with("link");
  }

  /// Returns the platform in SimGrid's XML: the user's file, or else one switch with `nodes` nodes.
  std::string platform_for(int nodes) const;

  std::string name;
  std::string description;
  /// How far its predictions were checked against measurements. Empty if they were not.
  std::string validation;
  NetworkParameters parameters;
  std::map<std::string_view, ParameterOrigin> origins;
  std::filesystem::path platform_file;
  std::string platform;  ///< The text of that file, if there is one.
};

/// Reads a preset, a network `.toml` or a SimGrid platform `.xml`, which gets the cards of the
/// default preset. A path is relative to `directory`. Throws InputError.
Network load_network(std::string_view name, const std::filesystem::path& directory = {});

inline constexpr std::string_view default_network = "ib-100g";
std::vector<std::string_view> network_names();

}  // namespace shmsim
