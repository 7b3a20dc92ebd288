#pragma once
// From a file of any format to its tensors. Its bytes say which format: a cache's blobs have no extension.

#include <iwmf/io/checkpoint/folder.hpp>
#include <iwmf/io/checkpoint/torch_save.hpp>

namespace iwmf::detail::checkpoint {

inline Json read_json_header(const Source& source, std::uint64_t offset, std::uint64_t size) {
  if (size > max_json_bytes) fail("the header has ", size, " bytes, over the limit of ", max_json_bytes);
  return parse_json_object(source.read(offset, size));
}

/// safetensors: the length of a JSON header, the header, and data that its tensors cover exactly.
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
    const Extents shape = fields.counts<std::uint64_t>("shape");
    const Extents range = fields.counts<std::uint64_t>("data_offsets");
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

inline std::string type_of_dtype(const Json& dtype) {
  if (dtype == "float32") return "F32";
  if (dtype == "float16") return "F16";
  if (dtype == "bfloat16") return "BF16";
  return dtype == "float64" ? "F64" : excerpt(dtype.dump());
}

/// FlashPack, which save_pretrained(use_flashpack=True) writes: data, a JSON footer, its length, and a signature.
inline TensorIndex index_flashpack(const SharedSource& source) {
  const std::uint64_t footer_size = little_endian64(source->tail(16), 0);
  if (footer_size > source->size() - 16) fail("the file is damaged: its footer is longer than the file");
  const std::uint64_t data_size = source->size() - 16 - footer_size;
  const Json footer = read_json_header(*source, data_size, footer_size);
  Fields fields(footer);
  // Version 3 has one type. Version 4 has a block of tensors for each.
  const Json blocks = fields.choice("format", {"flashpack_v3", "flashpack_v4"}) == "flashpack_v4"
                          ? fields.list("macroblocks")
                          : Json::array({Json::object({{"dtype", fields.get("target_dtype")}})});
  TensorIndex index;
  for (const Json& record : fields.list("index")) {
    Fields tensor(record);
    const Json name = tensor.get("name");
    const std::size_t number = tensor.count("macroblock", 0);
    if (!name.is_string() || number >= blocks.size()) fail("the file is damaged: a tensor's record is malformed");
    Fields block(blocks[number]);
    const std::string type = type_of_dtype(block.get("dtype"));
    const Extents shape = tensor.counts<std::uint64_t>("shape");
    const std::uint64_t offset =
        block.count("offset_bytes", 0) + checked_product(tensor.count("offset"), float_width(type));
    if (offset + checked_product(count_elements(shape), float_width(type)) > data_size) {
      fail("the file is damaged: ", excerpt(name.get<std::string>()), " reaches outside its data");
    }
    add_tensor(index, name.get<std::string>(), {source, offset, type, shape, row_major_strides(shape)});
  }
  return index;
}

/// Says what a file is that has none of the formats of weights.
[[noreturn]] inline void refuse_unknown_format(io::ByteView head) {
  refuse_failed_download(head);
  const auto has = [&](std::size_t offset, std::string_view text) { return io::has_at(head, offset, text); };
  if (has(0, "{") || has(0, "\xEF\xBB\xBF{")) fail("this is JSON, not weights; for a diffusers model give its folder");
  if (has(0, "\x1F\x8B") || has(257, "ustar")) fail("this is a gzip or tar archive; unpack it first");
  if (has(0, "GGUF")) fail("this is a GGUF file, which is not supported");
  if (has(0, "\x89HDF")) fail("this is an HDF5 (Keras) file, which is not supported");
  if (has(0, "\x08") && has(2, "\x12")) fail("this looks like an ONNX model, not a checkpoint of a U-Net");
  if (head.size() < 16) throw io::CutOff();
  if (has(0, "\x80") && head[1] <= 5) fail("this is a pickle, but not one that torch.save wrote");
  fail("this is not a safetensors, torch.save or FlashPack file");
}

inline TensorIndex index_source(const SharedSource& source) {
  // First, since it may start with any bytes.
  if (io::has_at(source->tail(16), 8, {"FLASHPK\0", 8})) return index_flashpack(source);
  const io::Bytes head = source->head(1024);
  if (io::has_at(head, 5, {"\0\0\0{", 4})) return index_safetensors(source);  // no text has the length's zeros
  if (is_zip(head)) return index_torch_zip(source);
  if (is_torch_legacy(head)) return index_torch_legacy(source);
  refuse_unknown_format(head);
}

/// The tensors of one file, or of all the shards that an index names.
inline TensorIndex index_weights(const fs::path& path) {
  if (!is_shard_index(path)) return io::naming(path, [&] { return index_source(std::make_shared<Source>(path)); });
  TensorIndex tensors;
  for (const std::string& name : io::naming(path, [&] { return shard_names(read_json_file(path)); })) {
    const fs::path shard = path.parent_path() / path_of(name);
    io::naming(shard, [&] {
      const auto source = std::make_shared<Source>(shard);
      for (auto& entry : index_source(source)) {
        if (tensors.contains(entry.first)) fail("the tensor ", excerpt(entry.first), " is in another shard too");
        add_tensor(tensors, entry.first, std::move(entry.second));
      }
      source->close();
    });
  }
  return tensors;
}

}  // namespace iwmf::detail::checkpoint
