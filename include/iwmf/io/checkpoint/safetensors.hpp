#pragma once
// safetensors: the length of a JSON header, the header, and data that its tensors cover exactly.

#include <iwmf/io/checkpoint/json.hpp>

namespace iwmf::detail::checkpoint {

/// The length's high bytes are zero, which no text has.
inline bool is_safetensors(io::ByteView head) { return io::has_at(head, 5, std::string_view("\0\0\0{", 4)); }

inline Extents to_extents(std::string_view name, const Json& list) {
  Extents extents;
  for (const Json& item : list) extents.push_back(to_count(name, item));
  return extents;
}

inline Json read_json_header(const Source& source, std::uint64_t offset, std::uint64_t size) {
  if (size > max_json_bytes) fail("the header has ", size, " bytes, over the limit of ", max_json_bytes);
  return parse_json_object(source.read(offset, size));
}

inline TensorIndex index_safetensors(const SharedSource& source) {
  const std::uint64_t header_size = little_endian64(source->read(0, 8), 0);
  const Json header = read_json_header(*source, 8, header_size);
  const std::uint64_t data = 8 + header_size;

  TensorIndex index;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> ranges;
  for (auto entry = header.begin(); entry != header.end(); ++entry) {
    if (entry.key() == "__metadata__") continue;
    Fields fields(*entry);
    const Json type = fields.get("dtype");
    const Extents shape = to_extents("a tensor's extent", fields.list("shape"));
    const Extents range = to_extents("a tensor's offset", fields.list("data_offsets"));
    const std::uint64_t count = count_elements(shape);
    const std::size_t width = type.is_string() ? float_width(type.get<std::string>()) : 0;
    if (!type.is_string() || range.size() != 2 || range[1] < range[0] ||
        (width != 0 && range[1] - range[0] != count * width)) {
      fail("the file is damaged: the type, shape and offsets of ", excerpt(entry.key()), " disagree");
    }
    ranges.emplace_back(range[0], range[1]);
    add_tensor(index, entry.key(), {source, data + range[0], type.get<std::string>(), shape, row_major_strides(shape)});
  }

  std::sort(ranges.begin(), ranges.end());
  std::uint64_t covered = 0;
  for (const auto& [begin, end] : ranges) {
    if (begin != covered) fail("the file is damaged: its tensors overlap or leave a gap");
    covered = end;
  }
  if (data + covered > source->size())
    fail("the file is cut off: it has ", source->size(), " of ", data + covered, " bytes");
  if (data + covered < source->size()) fail("the file is damaged: there are bytes after its last tensor");
  return index;
}

}  // namespace iwmf::detail::checkpoint
