// --model and its flags, through the command itself.

#include <hub/mock_hub.hpp>
#include <purify/process.hpp>

namespace {

struct Purified {
  samples::Ended ended;
  std::string picture;
};

Purified purify_face(const samples::Arguments& more) {
  const files::Scratch folder;
  samples::Arguments command{IWMF_PURIFY, IWMF_SAMPLE_FACE, "-o", "out.bmp", "--seed", "1", "--max-size", "8"};
  command.insert(command.end(), more.begin(), more.end());
  const samples::Ended ended = samples::Process(command, folder.path()).wait();
  return {ended, ended.status == 0 ? files::read(folder.path() / "out.bmp") : ""};
}

std::string picture_from(const samples::Arguments& more) {
  const Purified result = purify_face(more);
  CAPTURE(more, result.ended.err);
  REQUIRE(result.ended.status == 0);
  return result.picture;
}

std::string complaint(int status, const samples::Arguments& more) {
  const samples::Ended ended = purify_face(more).ended;
  CAPTURE(more, ended.err);
  CHECK(ended.status == status);
  CHECK(std::count(ended.err.begin(), ended.err.end(), '\n') == 1);
  return ended.err;
}

std::string model(const std::string& name) { return files::fixture(name).string(); }

}  // namespace

TEST_CASE("a name on the Hub gives the picture that its folder gives") {
  const mock::Hub hub("pipeline");
  const std::string downloaded = picture_from({"--model", "owner/model"});
  CHECK(downloaded == picture_from({"--model", model("pipeline")}));
  CHECK(downloaded != picture_from({"--model", model("sharded")}));  // the same weights without the scheduler
  CHECK_THAT(complaint(1, {"--model", "owner/typo"}), mentions("owner/typo: not found"));
}

TEST_CASE("flags say what a checkpoint does not") {
  const std::string folder = picture_from({"--model", model("sharded")});
  const auto bare = [](samples::Arguments more) {
    more.insert(more.end(), {"--model", model("training.pt"), "--model-groups", "2", "--model-head-width", "3"});
    return picture_from(more);
  };
  CHECK(picture_from({"--model", model("views.pt"), "--model-config", model("sharded/config.json")}) == folder);
  CHECK(bare({"--model-size", "8"}) == folder);
  CHECK(bare({"--model-size", "16"}) != folder);
  CHECK(picture_from({"--model", model("sharded"), "--model-heads", "2"}) == folder);
  CHECK(picture_from({"--model", model("sharded"), "--model-heads", "2", "--model-up-heads", "1"}) != folder);
  CHECK(bare({"--model-size", "8", "--model-prefix", "model"}) != folder);
  CHECK(bare({"--model-size", "8", "--model-schedule", "cosine"}) != folder);
  CHECK(bare({"--model-size", "8", "--model-prediction", "velocity"}) != folder);
  CHECK(picture_from({"--model", model("variants"), "--model-variant", "bf16"}) ==
        picture_from({"--model", model("flashpack")}));
}

TEST_CASE("advice names flags, and a flag that would do nothing is refused") {
  CHECK_THAT(complaint(1, {"--model", model("variants")}), mentions("choose one with --model-variant"));
  CHECK_THAT(complaint(1, {"--model", model("views.pt")}),
             mentions("--model-config, or --model-groups and --model-head-width"));
  CHECK_THAT(complaint(1, {"--model", model("sharded"), "--model-new-attention-order"}),
             mentions("--model-new-attention-order is only"));
  CHECK_THAT(complaint(2, {"--model-groups", "8"}), mentions("needs --model"));
  CHECK_THAT(complaint(2, {"--model", "builtin", "--model-new-attention-order"}), mentions("needs --model"));
  CHECK_THAT(complaint(2, {"--model", model("sharded"), "--model-groups", "-1"}), mentions("whole number"));
}
