#include <iwmf/core/cpu_count.hpp>
#include <iwmf/core/image_id.hpp>

#include "bindings.hpp"

namespace native {
namespace {

void raise_error(iwmf::ErrorKind kind, std::string_view message) {
  // By kind. Only a signal stops a call, and its handler's exception is raised instead.
  constexpr std::array names{"Error",     "SettingError", "InputError",      "ModelError",
                             "FileError", "Error",        "OutOfMemoryError"};
  const nb::object type = nb::module_::import_("iwmf._errors").attr(names.at(static_cast<std::size_t>(kind)));
  // A message may quote a file's name or contents, which need not be UTF-8.
  const nb::object text = nb::bytes(message.data(), message.size()).attr("decode")("utf-8", "backslashreplace");
  PyErr_SetObject(type.ptr(), text.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const iwmf::Error& error) {
    raise_error(error.kind(), error.what());
  } catch (const std::filesystem::filesystem_error& error) {
    raise_error(iwmf::ErrorKind::io, error.what());
  } catch (const std::bad_alloc&) {
    raise_error(iwmf::ErrorKind::out_of_memory, "out of memory; pass fewer or smaller images at a time");
  }
}

void bind_calls(nb::module_& module) {
  nb::class_<iwmf::RunOptions>(module, "RunOptions")
      .def(
          "__init__",
          [](iwmf::RunOptions* self, std::optional<std::uint64_t> seed, std::vector<std::uint64_t> ids,
             std::size_t threads) {
            new (self) iwmf::RunOptions{seed, std::move(ids), threads};
          },
          "seed"_a.none(), "ids"_a, "threads"_a);
  module.def("available_cpus", iwmf::available_cpus);
  module.def(
      "image_id",
      [](const nb::bytes& name) {
        return iwmf::image_id({name.c_str(), name.size()});
      },
      "name"_a);
}

}  // namespace
}  // namespace native

NB_MODULE(_native, module) {  // NOLINT(performance-unnecessary-value-param): nanobind's macro
  // What a daemon thread or another library still holds at exit counts as a leak, so only `python -X dev` is told.
  nanobind::set_leak_warnings(nanobind::cast<bool>(nanobind::module_::import_("sys").attr("flags").attr("dev_mode")));
  nanobind::register_exception_translator(native::translate);
  module.attr("version") = IWMF_PYTHON_VERSION;
  native::bind_calls(module);
  native::bind_networks(module);
  native::bind_methods(module);
  native::bind_restoration(module);
  native::bind_guard(module);
  native::bind_files(module);
}
