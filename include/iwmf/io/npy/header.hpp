#pragma once
// The header of a .npy file. xtensor's reader accepts cut files, and lacks float16.

#include <algorithm>
#include <charconv>
#include <iwmf/io/files/byte_view.hpp>
#include <iwmf/io/files/names.hpp>

namespace iwmf::io {

inline constexpr std::size_t max_npy_header_bytes = 65'536;
inline constexpr std::size_t max_npy_rank = 32;

struct NpyHeader {
  char kind = 'f';  ///< As in NumPy: f, u, i or b.
  std::size_t item_size = 4;
  bool big_endian = false;
  bool fortran_order = false;
  std::vector<std::size_t> shape{};
  std::size_t data_offset = 0;

  [[nodiscard]] std::size_t count() const {
    std::size_t product = 1;
    for (const std::size_t extent : shape) product *= extent;
    return product;
  }

  [[nodiscard]] std::size_t file_size() const { return data_offset + count() * item_size; }

  /// In items, for each axis.
  [[nodiscard]] std::vector<std::size_t> strides() const {
    std::vector<std::size_t> result(shape.size());
    for (std::size_t i = 0, stride = 1; i < shape.size(); ++i) {
      const std::size_t axis = fortran_order ? i : shape.size() - 1 - i;
      result[axis] = stride;
      stride *= shape[axis];
    }
    return result;
  }

  [[nodiscard]] std::string type_name() const {
    return kind == 'b' ? "bool" : detail::join(kind == 'f' ? "float" : kind == 'u' ? "uint" : "int", 8 * item_size);
  }
};

/// The header is sound, but the items are strings, records, objects or of some other type that is not read.
class NotNumbers : public Error {
 public:
  using Error::Error;
};

}  // namespace iwmf::io

namespace iwmf::detail::io {

/// Reads the Python dictionary of a header. It has three keys and no nesting, so nothing here recurses.
class NpyDictionary {
 public:
  explicit NpyDictionary(std::string_view text) : text_(text) {}

  NpyHeader parse() && {
    unsigned seen = 0;
    expect("{");
    while (!accept("}")) {
      const std::string_view key = take_string();
      expect(":");
      if (key == "descr") {
        read_type();
        seen |= 1U;
      } else if (key == "fortran_order") {
        header_.fortran_order = accept("True");
        if (!header_.fortran_order) expect("False");
        seen |= 2U;
      } else if (key == "shape") {
        read_shape();
        seen |= 4U;
      } else {
        invalid();
      }
      accept(",");
    }
    if (seen != 7) invalid();
    return std::move(header_);
  }

 private:
  [[noreturn]] static void invalid() { fail("the .npy file is damaged: its header is invalid"); }

  bool accept(std::string_view token) {
    text_.remove_prefix(std::min(text_.size(), text_.find_first_not_of(" \t\r\n")));
    if (!text_.starts_with(token)) return false;
    text_.remove_prefix(token.size());
    return true;
  }

  void expect(std::string_view token) {
    if (!accept(token)) invalid();
  }

  std::string_view take_string() {
    const std::string_view quote = accept("\"") ? "\"" : "'";
    if (quote == "'") expect(quote);
    const std::string_view value = text_.substr(0, text_.find(quote));
    text_.remove_prefix(value.size());
    expect(quote);
    return value;
  }

  void read_type() {
    const std::string_view type = accept("[") ? "structured" : take_string();
    const auto one_of = [&](std::size_t i, std::string_view letters) {
      return letters.find(type[i]) != std::string_view::npos;
    };
    if (type.size() != 3 || !one_of(0, "<>|=") || !one_of(1, "fuib") || !one_of(2, type[1] == 'f' ? "248" : "1248")) {
      throw NotNumbers(join("arrays of type ", type == "|O" ? "object" : printable(type.substr(0, 20)),
                            " are not supported; save one array of float16, float32, float64 or uint8"));
    }
    header_.big_endian = type[0] == '>';
    header_.kind = type[1];
    header_.item_size = static_cast<std::size_t>(type[2] - '0');
  }

  void read_shape() {
    header_.shape.clear();
    expect("(");
    for (std::size_t product = 1; !accept(")");) {
      std::size_t extent = 0;
      const auto [end, error] = std::from_chars(text_.data(), text_.data() + text_.size(), extent);
      if (error != std::errc{}) invalid();
      text_.remove_prefix(static_cast<std::size_t>(end - text_.data()));
      if (header_.shape.size() == max_npy_rank) fail("the array has more than the limit of ", max_npy_rank, " axes");
      if (extent > SIZE_MAX / 16 / product) fail("the .npy file is damaged: its shape is impossibly large");
      product *= std::max<std::size_t>(extent, 1);
      header_.shape.push_back(extent);
      accept("L");  // Python 2
      accept(",");
    }
  }

  std::string_view text_;
  NpyHeader header_;
};

}  // namespace iwmf::detail::io

namespace iwmf::io {

/// Needs only the start of the file.
inline NpyHeader parse_npy_header(ByteView head) {
  if (!has_at(head, 0, "\x93NUMPY")) detail::fail("this is not a .npy file");
  const std::uint32_t version = little_endian(head, 6, 1);
  if (version < 1 || version > 3) detail::fail("version ", version, " of the .npy format is not supported");
  const std::size_t start = version == 1 ? 10 : 12;
  const std::size_t length = little_endian(head, 8, start - 8);
  if (length > max_npy_header_bytes - start) {
    detail::fail("the .npy header is longer than the limit of ", max_npy_header_bytes, " bytes");
  }
  NpyHeader header = detail::io::NpyDictionary(as_text(slice(head, start, length))).parse();
  header.data_offset = start + length;
  return header;
}

/// The bytes that numpy.save writes before the data.
inline Bytes encode_npy_header(const NpyHeader& header) {
  const char order = header.item_size == 1 ? '|' : header.big_endian ? '>' : '<';
  std::string text = detail::join("{'descr': '", order, header.kind, header.item_size,
                                  "', 'fortran_order': ", header.fortran_order ? "True" : "False", ", 'shape': (");
  for (std::size_t i = 0; i < header.shape.size(); ++i) text += detail::join(i == 0 ? "" : ", ", header.shape[i]);
  text += header.shape.size() == 1 ? ",), }" : "), }";
  text.append(63 - (10 + text.size()) % 64, ' ').push_back('\n');
  Bytes bytes{0x93, 'N', 'U', 'M', 'P', 'Y', 1, 0};
  append_little_endian(bytes, text.size(), 2);
  append(bytes, as_bytes(text));
  return bytes;
}

}  // namespace iwmf::io
