#pragma once
// What a pickle describes, as plain data, and the tensors in it, each named by the keys that lead to it.
// A call is recorded, never made.

#include <functional>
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

struct StorageType {
  std::string_view pickled_name, type;
  std::uint64_t width;
};

inline const StorageType& storage_type(std::string_view pickled_name) {
  static constexpr StorageType types[] = {{"FloatStorage", "F32", 4},
                                          {"HalfStorage", "F16", 2},
                                          {"BFloat16Storage", "BF16", 2},
                                          {"DoubleStorage", "F64", 8},
                                          {"LongStorage", "I64", 8},
                                          {"IntStorage", "I32", 4},
                                          {"ShortStorage", "I16", 2},
                                          {"CharStorage", "I8", 1},
                                          {"ByteStorage", "U8", 1},
                                          {"BoolStorage", "BOOL", 1},
                                          {"ComplexFloatStorage", "C64", 8},
                                          {"ComplexDoubleStorage", "C128", 16},
                                          {"UntypedStorage", "float8 or another newer one", 1}};
  for (const StorageType& type : types) {
    if (type.pickled_name == pickled_name) return type;
  }
  fail("the file has a storage of type \"", excerpt(pickled_name), "\", which is not supported");
}

/// Gives the place in the file of the storage with this key.
using LocateStorage = std::function<ByteRange(const std::string& key)>;

class TensorCollector {
 public:
  TensorCollector(const PickleGraph& graph, SharedSource source, LocateStorage locate)
      : graph_(graph), source_(std::move(source)), locate_(std::move(locate)), seen_(graph.nodes().size()) {}

  TensorIndex collect(NodeId root) {
    visit(root, "", 0);
    if (tensors_.empty() && !module_class_.empty()) {
      fail("the file holds a whole ", module_class_, ", which needs Python; save its state_dict() instead");
    }
    return std::move(tensors_);
  }

 private:
  // No network's tensors lie deeper or have longer names, so whatever does is passed over.
  static constexpr int max_depth = 16;
  static constexpr std::size_t max_name = 512;

  void visit(NodeId id, const std::string& name, int depth) {
    if (depth > max_depth || name.size() > max_name) return;
    const PickleNode& node = graph_[id];
    if (node.kind == NodeKind::call && visit_tensor(node.callee, node.arguments, name, depth)) return;
    if (seen_[id]) return;  // a tensor may have two names, but a container that holds itself must end
    seen_[id] = true;

    const auto inside = [&](std::string_view key) {
      return (name.empty() ? "" : name + ".").append(key.substr(0, max_name + 1));
    };
    if (node.kind == NodeKind::sequence) {
      for (std::size_t i = 0; i < node.items.size(); ++i) {
        if (!seen_[node.items[i]]) visit(node.items[i], inside(std::to_string(i)), depth + 1);
      }
    } else if (node.kind == NodeKind::dictionary || node.kind == NodeKind::call) {
      for (std::size_t i = 0; i < node.items.size(); i += 2) {
        const PickleNode& key = graph_[node.items[i]];
        visit(node.items[i + 1], key.kind == NodeKind::text ? inside(key.text) : inside(std::to_string(key.number)),
              depth + 1);
      }
    }
    if (graph_.value(node.state, "_parameters") != PickleGraph::nothing) module_class_ = graph_.full_name(node.callee);
  }

  /// Returns false if the call is not one of torch's that make a tensor.
  bool visit_tensor(NodeId callee, NodeId arguments, const std::string& name, int depth) {
    const std::string_view function = graph_.short_name(callee);
    if (function == "_rebuild_tensor" || function == "_rebuild_tensor_v2" || function == "_rebuild_tensor_v3") {
      add_tensor(tensors_, name, read_tensor(arguments));
    } else if (function == "_rebuild_parameter" || function == "_rebuild_parameter_with_state") {
      visit(graph_.item(arguments, 0), name, depth + 1);
    } else if (function == "_rebuild_from_type_v2" && depth < max_depth) {  // a tensor with attributes
      visit_tensor(graph_.item(arguments, 0), graph_.item(arguments, 2), name, depth + 1);
    } else {
      return false;
    }
    return true;
  }

  [[noreturn]] static void malformed() { fail("the file is damaged: a tensor's record is malformed"); }

  [[nodiscard]] std::uint64_t count(NodeId id) const {
    if (graph_[id].kind != NodeKind::integer || graph_[id].number < 0) malformed();
    return static_cast<std::uint64_t>(graph_[id].number);
  }

  [[nodiscard]] Extents extents(NodeId id) const {
    if (graph_[id].kind != NodeKind::sequence) malformed();
    Extents values;
    for (const NodeId item : graph_[id].items) values.push_back(count(item));
    return values;
  }

  /// The arguments are (storage, offset, shape, strides, ...), and a storage is ("storage", type, key, device, size),
  /// with in the legacy format a view of it, or None.
  [[nodiscard]] StoredTensor read_tensor(NodeId arguments) const {
    const PickleNode& storage = graph_[graph_.item(arguments, 0)];
    const std::string_view key = graph_[graph_.item(storage.arguments, 2)].text;
    if (storage.kind != NodeKind::persistent || key.size() > max_name) malformed();
    if (graph_.item(storage.arguments, 5) != PickleGraph::nothing) {
      fail("the file has views of storages, as before PyTorch 0.4; load and save it with a newer one");
    }
    const StorageType& type = storage_type(graph_.short_name(graph_.item(storage.arguments, 1)));
    const ByteRange place = locate_(std::string(key));
    const std::uint64_t start = checked_product(count(graph_.item(arguments, 1)), type.width);
    StoredTensor tensor{source_, place.offset + start, std::string(type.type), extents(graph_.item(arguments, 2)),
                        extents(graph_.item(arguments, 3))};
    if (tensor.shape.size() != tensor.strides.size()) malformed();
    if (tensor.span() != 0 && start + checked_product(tensor.span(), type.width) > place.size) {
      fail("the file is damaged: a tensor reaches outside its storage");
    }
    return tensor;
  }

  const PickleGraph& graph_;
  SharedSource source_;
  LocateStorage locate_;
  std::vector<bool> seen_;
  TensorIndex tensors_;
  std::string module_class_;
};

}  // namespace iwmf::detail::checkpoint
