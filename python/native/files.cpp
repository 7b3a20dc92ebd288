#include <iwmf/io/file_kind.hpp>

#include "bindings.hpp"

namespace native {

void bind_files(nb::module_& module) {
  namespace io = iwmf::io;
  nb::enum_<io::FileKind>(module, "FileKind")
      .value("other", io::FileKind::other)
      .value("container", io::FileKind::container)
      .value("refused", io::FileKind::refused)
      .value("photo", io::FileKind::photo)
      .value("plane", io::FileKind::plane)
      .value("doubtful", io::FileKind::doubtful);
  module.def(
      "kind_of_file",
      [](const std::filesystem::path& name, const nb::bytes& start, std::uint64_t size) {
        return io::kind_of_file(name, size, [&](std::uint64_t offset, std::size_t count) {
          const std::string_view held(start.c_str(), start.size());
          const std::string_view part = held.substr(std::min<std::uint64_t>(offset, held.size()), count);
          return io::Bytes(part.begin(), part.end());
        });
      },
      "name"_a, "start"_a, "size"_a);
  module.def(
      "ambiguity", [](io::FileKind kind, bool has_photos) { return io::ambiguity(kind, [=] { return has_photos; }); },
      "kind"_a, "has_photos"_a);
}

}  // namespace native
