// ONNX models, devices, A-VAE and PIN, in builds with and without their runtimes.

#include "purify/workspace.hpp"

namespace samples {
namespace {
const std::string fixtures = IWMF_TEST_DATA "/onnx/";
const Arguments whole_folder{"in", "-o", "out", "--seed", "1"};
}  // namespace

TEST_CASE("a flag that the model or device cannot use is wrong usage") {
  const Workspace here;
  here.save_images(1);
  const std::vector<std::pair<Arguments, std::string>> mistakes{
      {{"--device", "cuda:x"}, "cuda:N"},
      {{"--precision", "float16"}, "--precision needs"},
      {{"--precision", "int16", "--device", "torch-cpu"}, "--precision needs"},
      {{"--precision", "int16", "--method", "iwmf"}, "--precision needs"},
      {{"--batch", "4"}, "--batch needs"},
      {{"--provider", "cuda"}, "--provider needs"},
      {{"--model-groups", "4"}, "--model-groups needs"},
      {{"--model-heads", "4"}, "--model-heads needs"},
      {{"--model-size", "64"}, "--model-size needs"},
      {{"--model-new-attention-order"}, "--model-new-attention-order needs"},
      {{"--method", "iwmf", "--any-size"}, "--any-size needs"},
      {{"--method", "iwmf", "--device", "cuda"}, "--device needs"},
      {{"--model", "a.onnx", "--device", "torch-cpu"}, "--device needs"},
      {{"--model", "a.onnx", "--model-prefix", "ema"}, "--model-prefix needs"},
      {{"--method", "avae"}, "iwmf-train avae FACES"},
      {{"--method", "pin"}, "iwmf-train pin FACES"},
      {{"--method", "pin", "--model", "m", "--keep", "3"}, "--keep needs"},
      {{"--method", "pin", "--model", "m", "--agent", "threshold", "--threshold", "-1"}, "threshold must be"}};
  for (const auto& [options, cause] : mistakes) CHECK_THAT(here.refusal(2, whole_folder + options), mentions(cause));
  CHECK_THAT(here.refusal(1, whole_folder + Arguments{"--method", "avae", "--model", fixtures + "pin"}),
             mentions("iwmf-train avae FACES"));
}

TEST_CASE("PIN's untrained agents need no runtime, and chain after IWMF") {
  const Workspace here;
  here.save_images(2);
  const Arguments pin{"--method", "iwmf,pin", "--model", fixtures + "pin", "--agent", "top", "--keep", "5", "--json"};
  CHECK(json_lines(here.succeed(whole_folder + pin).out).at(0)["settings"]["stages"][1]["keep"] == 5);
  const Pixels result = here.png("out/0/0.png");
  CHECK(channel_of(result, 0).values == channel_of(result, 2).values);
}

TEST_CASE("models in ONNX run, or the error says how to add the runtime") {
  const Workspace here;
  here.save_images(5);
  for (const Arguments& model : {Arguments{"--model", fixtures + "unet.onnx"},
                                 Arguments{"--method", "iwmf,avae", "--model", fixtures + "avae", "--candidates", "2"},
                                 Arguments{"--method", "pin", "--model", fixtures + "pin"}}) {
    if (IWMF_HAS_ONNX == 0) {
      CHECK_THAT(here.refusal(1, whole_folder + model), mentions("-DIWMF_WITH_ONNX=ON") && mentions("onnxruntime-cpp"));
      continue;
    }
    here.succeed(whole_folder + model);
    const Pixels first = here.png("out/1/3.png");
    here.succeed(whole_folder + model + Arguments{"--threads", "1"});
    CHECK(psnr(first, here.png("out/1/3.png")) > 55);
    CHECK(psnr(first, here.png("in/1/3.png")) < 40);
    CHECK_THAT(here.refusal(1, whole_folder + model + Arguments{"--provider", "abacus"}),
               mentions("no provider abacus"));
  }
}

TEST_CASE("a missing GPU or runtime is an error") {
  const Workspace here;
  here.save_images(1);
  CHECK_THAT(here.refusal(1, whole_folder + Arguments{"--device", "cuda:99"}),
             mentions(IWMF_HAS_TORCH != 0 ? "no GPU cuda:99" : "-DIWMF_WITH_TORCH=ON"));
}

}  // namespace samples
