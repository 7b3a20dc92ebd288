#pragma once
// Photos in a folder for each person.

#include <iwmf/guard/photos.hpp>
#include <iwmf/io/image.hpp>

namespace iwmf {

/// For Guard::calibrated and Guard::enrol. Each photo is read when it is needed.
struct PeopleFolder {
  std::vector<std::filesystem::path> files;
  Photos photos;
  std::vector<std::string> people;  ///< Of each photo: the name of its folder.
};

/// Sorted. It leaves out what is hidden, and files that are not named as pictures.
inline PeopleFolder read_people(const std::filesystem::path& folder) {
  namespace fs = std::filesystem;
  const auto is_picture = [](const std::string& extension) {  // even one that read_image will refuse
    constexpr std::array others{".avif", ".gif", ".heic", ".heif", ".tif", ".tiff"};
    return io::format_of_extension(extension).value_or(io::Format::npy) != io::Format::npy ||
           std::find(others.begin(), others.end(), extension) != others.end();
  };
  std::vector<fs::path> files;
  std::error_code error;
  for (fs::recursive_directory_iterator at(folder, fs::directory_options::follow_directory_symlink, error), end;
       !error && at != end; at.increment(error)) {
    if (io::path_text(at->path().filename()).starts_with('.')) {
      at.disable_recursion_pending();
    } else if (is_picture(io::lower_extension(at->path())) && !at->is_directory()) {
      if (at.depth() == 0) detail::fail(io::path_text(at->path()), " is in no person's folder: move it into one");
      files.push_back(at->path());
    }
  }
  if (error) detail::fail(ErrorKind::io, io::path_text(folder), ": cannot list the folder: ", error.message());
  std::sort(files.begin(), files.end());
  PeopleFolder found{files, {files.size(), [files](std::size_t i) { return read_image(files[i]); }}, {}};
  for (const fs::path& file : files) found.people.push_back(io::path_text(*file.lexically_relative(folder).begin()));
  return found;
}

}  // namespace iwmf
