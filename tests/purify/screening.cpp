// --guard, with a calibration that Python made.

#include "guard/toy_faces.hpp"
#include "purify/workspace.hpp"

namespace samples {
namespace {

Arguments guarded(const std::string& model = "matcher.onnx") {
  return {
      "--method",      "iwmf",          "--preset", "paper", "--seed", "1",          "--guard", toy::fixtures + model,
      "--calibration", toy::faces_file, "--mean",   "0.5",   "--std",  "0.5,0.5,0.5"};
}

/// Each pixel becomes a square of `scale` x `scale`.
std::string toy_png(const toy::Bytes& bytes, std::size_t scale = 1) {
  Pixels pixels{toy::side * scale, toy::side * scale, 3};
  for (std::size_t i = 0; i < bytes.size() * scale * scale; ++i) {
    pixels.values.push_back(
        bytes[(i / 3 / pixels.width / scale * toy::side + i / 3 % pixels.width / scale) * 3 + i % 3]);
  }
  return libpng_write(pixels);
}

}  // namespace

TEST_CASE("--guard names and counts what it suspects, and writes the same pictures") {
  const Workspace here;
  const toy::Bytes clean = toy::photo(500, 1), attack = toy::attacked(501, 500);
  here.save("in/clean.png", toy_png(clean));
  here.save("in/large.png", toy_png(clean, 2));
  here.save("in/attack.png", toy_png(attack));
  here.save("in/both.npy",
            npy("|u1", "2, 32, 32, 3", std::string(clean.begin(), clean.end()).append(attack.begin(), attack.end())));
  if (IWMF_HAS_ONNX == 0) {
    CHECK_THAT(here.refusal(1, Arguments{"in", "-o", "out"} + guarded()), mentions("-DIWMF_WITH_ONNX=ON"));
    return;
  }
  const Ended ended = here.succeed(Arguments{"in", "-o", "out", "--json", "--quiet"} + guarded());
  std::map<std::string, nlohmann::json> records;
  for (const nlohmann::json& record : json_lines(ended.out)) records[record["input"].get<std::string>()] = record;
  for (const char* name : {"in/clean.png", "in/large.png"}) {
    CHECK((records[name]["suspected"] == false && records[name]["agreement"] > 0.9 && records[name]["noise"] > 0));
  }
  for (const char* name : {"in/attack.png", "in/both.npy"}) {
    CHECK((records[name]["suspected"] == true && records[name]["agreement"] < 0.5));
  }
  CHECK(records["in/both.npy"]["suspected_images"] == nlohmann::json::array({1}));
  CHECK_THAT(ended.err, mentions("in/attack.png: suspected: the raw and purified images disagree") &&
                            mentions("in/both.npy: suspected: 1 of its 2 images") && mentions(", 2 suspected"));

  here.succeed(Arguments{"in", "-o", "plain", "--preset", "paper"} + filtered);
  CHECK((here.files("out") == here.files("plain")));
  CHECK_THAT(here.succeed(Arguments{"in", "-o", "bgr", "--bgr"} + guarded("three_in_bgr.onnx")).err,
             mentions(", 2 suspected"));
}

TEST_CASE("--guard names a photo that must be taken again, and --scale is part of the model's input") {
  if (IWMF_HAS_ONNX == 0) return;
  const Workspace here;
  here.save("in/blank.png", toy_png(toy::Bytes(toy::side * toy::side * 3, 50)));
  here.save("in/clean.png", toy_png(toy::photo(500, 1)));
  const Arguments job{"in", "-o", "out", "--json", "--quiet", "--threads", "1"};
  const Ended ended = here.succeed(job + guarded());
  CHECK((json_lines(ended.out).at(0)["retake"] == true && json_lines(ended.out).at(1)["retake"] == false));
  CHECK_THAT(ended.err, mentions("in/blank.png: retake: ") && mentions(", 1 to retake"));

  Arguments in_bytes = guarded();
  in_bytes.back() = in_bytes.end()[-3] = "127.5";
  CHECK_THAT(here.refusal(2, job + in_bytes), mentions("scale"));
  CHECK_THAT(here.succeed(job + in_bytes + Arguments{"--scale", "255"}).err, mentions(", 1 to retake"));
}

TEST_CASE("--guard refuses a calibration for something else") {
  const Workspace here;
  here.save_images(1);
  const Arguments job{"in", "-o", "out"};
  CHECK_THAT(here.refusal(2, job + Arguments{"--guard", "a.onnx"}), mentions("--calibration"));
  CHECK_THAT(here.refusal(2, job + Arguments{"--mean", "0.5"}), mentions("--guard"));
  CHECK_THAT(here.refusal(2, job + Arguments{"--guard", "a", "--calibration", "b", "--std", "1,2"}),
             mentions("three such as"));
  if (IWMF_HAS_ONNX == 0) return;
  CHECK_THAT(here.refusal(1, job + guarded() + Arguments{"--bgr"}),
             mentions("faces.json") && mentions("channel order"));
  CHECK_THAT(here.refusal(1, job + guarded() + Arguments{"--window", "2"}), mentions("window = 3, not 2"));
}

}  // namespace samples
