#pragma once
// Opens an ONNX file on an execution provider.

#include <iwmf/core/cpu_count.hpp>
#include <iwmf/io/checkpoint/source.hpp>
#include <iwmf/io/files/names.hpp>
#include <iwmf/io/files/whole_file.hpp>
#include <iwmf/networks/onnx/session.hpp>
#include <unordered_map>

namespace iwmf {

struct OnnxRuntimeOptions {
  std::string provider = "cpu";  ///< Such as "cuda", "tensorrt" or "openvino". One that is missing is an error.
  std::unordered_map<std::string, std::string> provider_options{};  ///< Such as {"device_id", "1"}.
  std::size_t threads = 0;                                          ///< 0 for all the CPUs.
};

namespace detail::onnx {

inline Ort::Env& environment() {
  // Never destroyed, since it must outlive every session. It logs nothing: its errors are thrown too.
  static auto* const shared = new Ort::Env(ORT_LOGGING_LEVEL_FATAL, "iwmf");
  return *shared;
}

/// The runtime's own spelling of a provider that it has, without "ExecutionProvider".
inline std::string find_provider(const std::string& wanted) {
  std::string listed;
  for (const std::string& full : Ort::GetAvailableProviders()) {
    std::string name = full.substr(0, full.rfind("ExecutionProvider"));
    if (io::lower_case(wanted) == io::lower_case(name) || wanted == full) return name;
    listed += join(listed.empty() ? "" : ", ", io::lower_case(name));
  }
  fail(ErrorKind::bad_model, "this ONNX Runtime has no provider ", io::printable(wanted), ", only ", listed);
}

inline void add_provider(Ort::SessionOptions& session, const OnnxRuntimeOptions& options) {
  const std::string name = find_provider(options.provider);
  auto settings = options.provider_options;
  if (name == "CUDA") {
    settings.emplace("use_tf32", "0");  // or float32 would keep only ten bits
    Ort::CUDAProviderOptions cuda;
    cuda.Update(settings);
    session.AppendExecutionProvider_CUDA_V2(*cuda);
  } else if (name == "Tensorrt") {
    Ort::TensorRTProviderOptions tensorrt;
    tensorrt.Update(settings);
    session.AppendExecutionProvider_TensorRT_V2(*tensorrt);
  } else if (name != "CPU") {
    session.AppendExecutionProvider(name + "ExecutionProvider", settings);
  } else if (!settings.empty()) {
    fail(ErrorKind::bad_model, "the provider cpu has no options, but got ", io::printable(settings.begin()->first));
  }
}

}  // namespace detail::onnx

/// A session for any ONNX model, such as the one that a purifier guards.
inline Ort::Session open_onnx_session(const std::filesystem::path& file, const OnnxRuntimeOptions& options = {}) {
  return detail::io::naming(file, [&] {
    detail::blaming_the_model(
        [&] { detail::checkpoint::refuse_failed_download(detail::io::InputFile(file).head(1024)); });
    return detail::onnx::guarded([&] {
      const Ort::Env& environment = detail::onnx::environment();
      Ort::SessionOptions session;
      session.SetIntraOpNumThreads(static_cast<int>(options.threads != 0 ? options.threads : available_cpus()));
      session.AddConfigEntry("session.force_spinning_stop", "1");  // between calls, the sampler needs the CPUs
      detail::onnx::add_provider(session, options);
      return Ort::Session(environment, file.c_str(), session);
    });
  });
}

}  // namespace iwmf
