#pragma once
// What a pickle describes, as plain data. A call is recorded, never made.

#include <iwmf/io/checkpoint/stored_tensor.hpp>

namespace iwmf::detail::checkpoint {

/// Objects refer to each other by number, so a loop or a deep nest costs nothing to build or to free.
using NodeId = std::uint32_t;

enum class NodeKind {
  other,       ///< None, a boolean, a float: nothing that a tensor needs.
  integer,     ///< number
  text,        ///< text, which may be bytes
  sequence,    ///< items
  dictionary,  ///< items: a key, its value, the next key...
  global,      ///< items: the module, and the name in it
  call,        ///< callee and arguments; then items, set as in a dictionary, and state
  persistent,  ///< arguments: the tuple by which torch.save refers to a storage
};

struct PickleNode {
  NodeKind kind = NodeKind::other;
  std::int64_t number = 0;
  std::string_view text{};  ///< Inside the pickle's bytes.
  std::vector<NodeId> items{};
  NodeId callee = 0, arguments = 0, state = 0;
};

class PickleGraph {
 public:
  static constexpr std::size_t max_nodes = 1'000'000;
  static constexpr NodeId nothing = 0;  ///< The one node of kind `other`.

  NodeId add(PickleNode node) {
    if (nodes_.size() == max_nodes) fail("the pickle has more objects than the limit of ", max_nodes);
    nodes_.push_back(std::move(node));
    return static_cast<NodeId>(nodes_.size() - 1);
  }

  PickleNode& operator[](NodeId id) { return nodes_[id]; }
  const PickleNode& operator[](NodeId id) const { return nodes_[id]; }
  [[nodiscard]] const std::vector<PickleNode>& nodes() const { return nodes_; }

  /// `nothing` past the end.
  [[nodiscard]] NodeId item(NodeId container, std::size_t index) const {
    const std::vector<NodeId>& items = nodes_[container].items;
    return index < items.size() ? items[index] : nothing;
  }

  /// `nothing` if the key is absent.
  [[nodiscard]] NodeId value(NodeId dictionary, std::string_view key) const {
    constexpr std::size_t searched = 64;  // only small records are looked into, and a large one must not slow that
    for (std::size_t i = 0; i < searched; i += 2) {
      if (nodes_[item(dictionary, i)].text == key) return item(dictionary, i + 1);
    }
    return nothing;
  }

  /// "Linear" of torch.nn.modules.linear.Linear; empty for what is not a global.
  [[nodiscard]] std::string_view short_name(NodeId global) const {
    return nodes_[global].kind == NodeKind::global ? nodes_[item(global, 1)].text : std::string_view();
  }

  [[nodiscard]] std::string full_name(NodeId global) const {
    return excerpt(nodes_[item(global, 0)].text) + "." + excerpt(short_name(global));
  }

 private:
  std::vector<PickleNode> nodes_{1};
};

}  // namespace iwmf::detail::checkpoint
