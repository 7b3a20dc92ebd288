#pragma once
// From a file of any format to its tensors. Its bytes say which format: a cache's blobs have no extension.

#include <iwmf/io/checkpoint/flashpack.hpp>
#include <iwmf/io/checkpoint/folder.hpp>
#include <iwmf/io/checkpoint/torch_save.hpp>

namespace iwmf::detail::checkpoint {

inline TensorIndex index_source(const SharedSource& source) {
  if (is_flashpack(*source)) return index_flashpack(source);  // first, since it may start with any bytes
  const io::Bytes head = source->head(1024);
  if (is_safetensors(head)) return index_safetensors(source);
  if (is_zip(head)) return index_torch_zip(source);
  if (is_torch_legacy(head)) return index_torch_legacy(source);
  refuse_unknown_format(head);
}

inline void add_shard(TensorIndex& tensors, const fs::path& path) {
  const auto source = std::make_shared<Source>(path);
  for (auto& entry : index_source(source)) {
    if (tensors.contains(entry.first)) fail("the tensor ", excerpt(entry.first), " is in another shard too");
    add_tensor(tensors, entry.first, std::move(entry.second));
  }
  source->close();
}

/// The tensors of one file, or of all the shards that an index names.
inline TensorIndex index_weights(const fs::path& path) {
  if (!is_shard_index(path)) return io::naming(path, [&] { return index_source(std::make_shared<Source>(path)); });
  TensorIndex tensors;
  for (const std::string& name : io::naming(path, [&] { return shard_names(read_json_file(path)); })) {
    const fs::path shard = path.parent_path() / path_of(name);
    io::naming(shard, [&] { add_shard(tensors, shard); });
  }
  return tensors;
}

}  // namespace iwmf::detail::checkpoint
