#pragma once
// FlashPack, which save_pretrained(use_flashpack=True) writes: data, a JSON footer, its length, and a signature.

#include <iwmf/io/checkpoint/safetensors.hpp>

namespace iwmf::detail::checkpoint {

inline bool is_flashpack(const Source& source) {
  return io::has_at(source.tail(16), 8, std::string_view("FLASHPK\0", 8));
}

inline std::string type_of_dtype(const Json& dtype) {
  if (dtype == "float32") return "F32";
  if (dtype == "float16") return "F16";
  if (dtype == "bfloat16") return "BF16";
  return dtype == "float64" ? "F64" : excerpt(dtype.dump());
}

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
    const Extents shape = to_extents("a tensor's extent", tensor.list("shape"));
    const std::uint64_t offset =
        block.count("offset_bytes", 0) + checked_product(tensor.count("offset"), float_width(type));
    if (offset + checked_product(count_elements(shape), float_width(type)) > data_size) {
      fail("the file is damaged: ", excerpt(name.get<std::string>()), " reaches outside its data");
    }
    add_tensor(index, name.get<std::string>(), {source, offset, type, shape, row_major_strides(shape)});
  }
  return index;
}

}  // namespace iwmf::detail::checkpoint
