#pragma once
// The config of an A-VAE or PIN model folder.

#include <iwmf/io/checkpoint/json.hpp>

namespace iwmf::detail::io {

constexpr std::size_t model_folder_version = 1;

inline std::string how_to_make(const std::string& method) {
  return join("make one with `iwmf-train-", method, " FACES -o FOLDER`, from the Python package iwmf[train]");
}

inline void check_model_folder(const std::filesystem::path& folder, const std::string& method) {
  blaming_the_model([&] {
    const std::filesystem::path file = folder / "config.json";
    const auto config = checkpoint::is_present(file) ? naming(file, [&] { return checkpoint::read_json_file(file); })
                                                     : checkpoint::Json::object();
    checkpoint::Fields fields(config);
    if (fields.get("method") != method) {
      fail(path_text(folder), ": this is not a model folder of ", method, "; ", how_to_make(method));
    }
    naming(file, [&] {
      if (const std::size_t version = fields.count("version"); version != model_folder_version) {
        fail("the folder has version ", version, ", but this release reads version ", model_folder_version);
      }
      fields.refuse_the_rest();
    });
  });
}

}  // namespace iwmf::detail::io
