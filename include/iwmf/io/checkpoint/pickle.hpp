#pragma once
// Python's pickle, protocols 2 to 5, read into a graph. Nothing is imported, looked up or run.

#include <iwmf/io/checkpoint/pickled_tensors.hpp>

namespace iwmf::detail::checkpoint {

constexpr std::uint64_t max_pickle_bytes = std::uint64_t{64} << 20U;

/// The bytes must outlive the reader.
class PickleReader {
 public:
  explicit PickleReader(io::ByteView bytes) : bytes_(bytes) {}

  /// Reads one pickle and returns its object. Several may follow each other.
  NodeId next() {
    stack_.clear();
    marks_.clear();
    memos_.clear();
    for (std::uint32_t code = number(1); code != '.'; code = number(1)) {
      apply(code);
      if (stack_.size() + marks_.size() + memos_.size() > 4 * PickleGraph::max_nodes) {
        fail("the pickle has more objects than the limit of ", PickleGraph::max_nodes);
      }
    }
    return pop();
  }

  [[nodiscard]] const PickleGraph& graph() const { return graph_; }
  [[nodiscard]] std::uint64_t position() const { return position_; }

 private:
  using enum NodeKind;

  // The comments give the names that Python's pickletools has for the operations.
  // clang-format off
  void apply(std::uint32_t code) {
    switch (code) {
      case 'N': case 0x88: case 0x89: return push(PickleGraph::nothing);        // NONE, NEWTRUE, NEWFALSE
      case 'G': take(8); return push(PickleGraph::nothing);                     // BINFLOAT
      case 'K': return push_integer(number(1));                                 // BININT1
      case 'M': return push_integer(number(2));                                 // BININT2
      case 'J': return push_long(take(4));                                      // BININT
      case 0x8A: return push_long(take(number(1)));                             // LONG1
      case 0x8B: return push_long(take(number(4)));                             // LONG4
      case 'C': case 'U': case 0x8C: return push_text(take(number(1)));         // SHORT_BIN(BYTES, STRING, UNICODE)
      case 'B': case 'T': case 'X': return push_text(take(number(4)));          // BIN(BYTES, STRING, UNICODE)
      case 0x8D: case 0x8E: case 0x96: return push_text(take(little_endian64(take(8), 0)));  // their 8-byte forms
      case ')': case ']': case 0x8F: return push_new(sequence, {});             // EMPTY_(TUPLE, LIST, SET)
      case '}': return push_new(dictionary, {});                                // EMPTY_DICT
      case 0x85: case 0x86: case 0x87: return push_new(sequence, pop(code - 0x84));  // TUPLE1 to TUPLE3
      case 't': case 0x91: return push_new(sequence, pop_marked());             // TUPLE, FROZENSET
      case 'a': return extend(sequence, pop(1));                                // APPEND
      case 'e': case 0x90: return extend(sequence, pop_marked());               // APPENDS, ADDITEMS
      case 's': return extend(dictionary, pop(2));                              // SETITEM
      case 'u': return extend(dictionary, pop_marked());                        // SETITEMS
      case 'c': push_line(); push_line(); return push_new(global, pop(2));      // GLOBAL
      case 0x93: return push_new(global, pop(2));                               // STACK_GLOBAL
      case 'R': case 0x81: return push_call(pop(2));                            // REDUCE, NEWOBJ
      case 0x92: return push_call(pop(3));                                      // NEWOBJ_EX
      case 'b': return set_state(pop());                                        // BUILD
      case 'Q': return push(graph_.add({.kind = persistent, .arguments = pop()}));  // BINPERSID
      case 0x80: take(1); return;                                               // PROTO
      case 0x95: take(8); return;                                               // FRAME
      case '(': marks_.push_back(stack_.size()); return;                        // MARK
      case '0': pop(); return;                                                  // POP
      case '1': pop_marked(); return;                                           // POP_MARK
      case 'q': return remember(number(1));                                     // BINPUT
      case 'r': return remember(number(4));                                     // LONG_BINPUT
      case 0x94: return remember(memos_.size());                                // MEMOIZE
      case 'h': return recall(number(1));                                       // BINGET
      case 'j': return recall(number(4));                                       // LONG_BINGET
      default: fail("the pickle has an unknown operation, ", code, ", at byte ", position_ - 1);
    }
  }
  // clang-format on

  [[noreturn]] static void damaged(const char* why) { fail("the file is damaged: its pickle ", why); }

  io::ByteView take(std::uint64_t count) {
    const io::ByteView taken = io::slice(bytes_, position_, count);
    position_ += taken.size();
    return taken;
  }

  std::uint32_t number(std::size_t size) { return io::little_endian(take(size), 0, size); }

  void push(NodeId id) { stack_.push_back(id); }

  void push_new(NodeKind kind, std::vector<NodeId> items) {
    push(graph_.add({.kind = kind, .items = std::move(items)}));
  }
  void push_integer(std::int64_t value) { push(graph_.add({.kind = integer, .number = value})); }
  void push_text(io::ByteView bytes) { push(graph_.add({.kind = text, .text = io::as_text(bytes)})); }
  void push_call(const std::vector<NodeId>& parts) {
    push(graph_.add({.kind = call, .callee = parts[0], .arguments = parts[1]}));
  }

  void push_line() {
    push_text(take(io::as_text(bytes_).substr(position_).find('\n')));
    take(1);
  }

  /// Two's complement, of any length. No tensor needs more than 64 bits.
  void push_long(io::ByteView bytes) {
    if (bytes.size() > 8) return push(PickleGraph::nothing);
    std::uint64_t bits = !bytes.empty() && bytes.back() >= 0x80 ? ~std::uint64_t{0} : 0;
    for (std::size_t i = bytes.size(); i-- > 0;) bits = bits << 8U | bytes[i];
    push_integer(static_cast<std::int64_t>(bits));
  }

  void need(std::size_t count) const {
    if (stack_.size() - (marks_.empty() ? 0 : marks_.back()) < count) damaged("takes an object that is not there");
  }

  [[nodiscard]] NodeId top() const {
    need(1);
    return stack_.back();
  }

  std::vector<NodeId> pop(std::size_t count) {
    need(count);
    std::vector<NodeId> items(stack_.end() - static_cast<std::ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return items;
  }

  NodeId pop() { return pop(1)[0]; }

  std::vector<NodeId> pop_marked() {
    if (marks_.empty()) damaged("takes a mark that is not there");
    const std::size_t count = stack_.size() - marks_.back();
    marks_.pop_back();
    return pop(count);
  }

  /// A call's result takes items too: an OrderedDict is made empty and then filled.
  void extend(NodeKind kind, const std::vector<NodeId>& items) {
    PickleNode& target = graph_[top()];
    if ((target.kind != kind && target.kind != call) || (kind == dictionary && items.size() % 2 != 0)) {
      damaged("misplaces an item");
    }
    if (target.kind == kind || kind == dictionary) target.items.insert(target.items.end(), items.begin(), items.end());
  }

  void set_state(NodeId state) {
    if (graph_[top()].kind != call) damaged("misplaces an object's state");
    graph_[top()].state = state;
  }

  void remember(std::size_t index) {
    if (index > memos_.size() + 1) damaged("skips memos");  // Python 2 counts them from 1
    memos_.resize(std::max(memos_.size(), index + 1));
    memos_[index] = top();
  }

  void recall(std::size_t index) {
    if (index >= memos_.size()) damaged("recalls an object that it never made");
    push(memos_[index]);
  }

  io::ByteView bytes_;
  std::size_t position_ = 0;
  PickleGraph graph_;
  std::vector<NodeId> stack_, memos_;
  std::vector<std::size_t> marks_;
};

}  // namespace iwmf::detail::checkpoint
