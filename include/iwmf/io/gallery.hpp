#pragma once
// A gallery's file: one line of JSON, and then each template as little-endian float32.

#include <cstring>
#include <iwmf/guard/gallery.hpp>
#include <iwmf/io/stored_json.hpp>

namespace iwmf {
namespace detail::guard {

constexpr const char* gallery_format = "iwmf-gallery";
constexpr std::size_t gallery_version = 1;
constexpr std::uint64_t max_gallery_bytes = std::uint64_t{8} << 30U;

static_assert(std::endian::native == std::endian::little);

inline Gallery read_gallery(io::InputFile file) {
  if (!io::has_at(file.head(64), 0, join(R"({"format":")", gallery_format, '"'))) fail("this file is not a gallery");
  const io::Bytes bytes = file.take_all(max_gallery_bytes);
  const std::size_t line = io::as_text(bytes).find('\n');
  const checkpoint::Json json = checkpoint::parse_json_object(io::slice(bytes, 0, line));
  const Stored stored(json, "gallery");
  stored.check_version(gallery_version);
  const std::vector<Stored> owners = stored["owners"].items();
  const std::size_t width = stored["model"]["width"].count(), row_bytes = width * sizeof(float);
  check_range("the gallery's width", static_cast<double>(width), 2, 1 << 28);
  if (bytes.size() - line - 1 != owners.size() * row_bytes) fail("the gallery is cut off, or damaged");

  Gallery gallery({width, stored["model"]["probe"].floats()});
  std::vector<float> row;
  for (std::size_t i = 0; i < owners.size(); ++i) {
    row.resize(width);
    std::memcpy(row.data(), bytes.data() + line + 1 + i * row_bytes, row_bytes);
    gallery.add(owners[i].text(), row);
  }
  return gallery;
}

}  // namespace detail::guard

/// The file is replaced whole or not at all, and only its owner can read it. Every later release opens it.
inline void save_gallery(const std::filesystem::path& file, const Gallery& gallery) {
  const nlohmann::ordered_json json{{"format", detail::guard::gallery_format},
                                    {"version", detail::guard::gallery_version},
                                    {"model", {{"width", gallery.model().width}, {"probe", gallery.model().probe}}},
                                    {"owners", gallery.owners()}};
  const std::string line = json.dump() + '\n';
  const Templates rows = gallery.templates();
  const std::string_view values(reinterpret_cast<const char*>(rows[0].data()),
                                rows.size() * rows.width() * sizeof(float));
  io::naming(file, [&] {
    io::check_file_size(line.size() + values.size(), detail::guard::max_gallery_bytes);  // or it could not be read back
    io::replace_file(
        file, io::random_tag(), [&](std::ostream& stream) { stream << line << values; }, io::Access::owner);
  });
}

/// A Guard checks that it was enrolled with that guard's model.
inline Gallery load_gallery(const std::filesystem::path& file) {
  return io::naming(file, [&] {
    return detail::blaming_the_model([&] { return detail::guard::read_gallery(io::InputFile(file)); });
  });
}

}  // namespace iwmf
