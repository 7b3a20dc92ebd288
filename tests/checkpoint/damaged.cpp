// Files that are not what they should be.

#include <checkpoint/any_bytes.hpp>
#include <checkpoint/files.hpp>
#include <random>

using namespace files;
using namespace std::string_literals;

namespace {

std::string pickle_failure(const std::string& operations) {
  const std::string pickle = "\x80\x02" + operations;
  return failure([&] { checkpoint::PickleReader(io::as_bytes(pickle)).next(); });
}

std::string pickle_in(const std::string& name) {
  const auto source = std::make_shared<checkpoint::Source>(fixture(name));
  const checkpoint::ZipArchive archive(source);
  const checkpoint::ByteRange place = archive.locate(checkpoint::find_torch_root(archive) + "data.pkl");
  return std::string(io::as_text(source->read(place.offset, place.size)));
}

/// Changes a few bytes of a good input, many times. Some results must pass and some fail, or the test is blind.
void check_mutations(const std::string& good, bool (*accepted)(io::ByteView), int rounds) {
  std::mt19937 random(2024);
  int passed = 0;
  for (int round = 0; round < rounds; ++round) {
    std::string bytes = good;
    for (auto changes = 1 + random() % 3; changes > 0; --changes) {
      char& byte = bytes[random() % bytes.size()];
      const std::array<std::size_t, 4> choices{random(), 0xFF, static_cast<unsigned char>(byte) + 1U,
                                               '0' + random() % 10};
      byte = static_cast<char>(choices[random() % choices.size()]);
    }
    passed += accepted(io::as_bytes(bytes)) ? 1 : 0;
  }
  CHECK(passed > 0);
  CHECK(passed < rounds);
}

}  // namespace

TEST_CASE("a failed download is named for what it is") {
  const Scratch folder("old_names");
  const auto refused = [&](const std::string& bytes) {
    folder.write("diffusion_pytorch_model.bin", bytes);
    return refusal(folder.path());
  };
  CHECK_THAT(refused("\n<!DOCTYPE html><html>Quota exceeded</html>"), mentions("model.bin: this is an HTML"));
  CHECK_THAT(refused("\xEF\xBB\xBF<html><body>Sign in</body></html>"), mentions("HTML"));
  CHECK_THAT(refused("version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"), mentions("git lfs pull"));
  CHECK_THAT(refused(""), mentions("empty"));
  CHECK_THAT(refused("\x1F\x8B" + std::string(30, 'x')), mentions("unpack"));
  CHECK_THAT(refused(std::string(1000, '\0')), mentions("not a safetensors, torch.save or FlashPack file"));
  folder.write("config.json", "<html></html>");
  CHECK_THAT(refusal(folder.path()), mentions("config.json: this is an HTML"));
}

TEST_CASE("a file that ends anywhere too soon is cut off") {
  for (const std::string& whole : {read(fixture("linear.pt")), read(fixture("linear_zip64.pt")),
                                   read(fixture("linear_legacy.pt")), seeded_file({{"a", {2, 3}}, {"b", {4}}})}) {
    for (std::size_t size = 1; size < whole.size(); ++size) {
      const std::string message = failure([&] { index_of(whole.substr(0, size)); });
      if (message.find("cut off") == std::string::npos) FAIL(size << " of " << whole.size() << " bytes: " << message);
    }
    CHECK(index_of(whole).size() == 2);
  }
}

TEST_CASE("a safetensors header must describe the data exactly") {
  const auto refused = [](const std::string& first, const std::string& second, std::size_t size) {
    const std::string header = R"({"a":{"dtype":"F32",)" + first + R"(},"b":{"dtype":"F16",)" + second + "}}";
    return failure([&] { index_of(with_header(header, std::string(size, '\0'))); });
  };
  const std::string a = R"("shape":[2],"data_offsets":[0,8])";
  CHECK(refused(a, R"("shape":[],"data_offsets":[8,10])", 10) == "no error");
  CHECK_THAT(refused(a, R"("shape":[1],"data_offsets":[8,10])", 11), mentions("after its last tensor"));
  CHECK_THAT(refused(a, R"("shape":[1],"data_offsets":[6,8])", 8), mentions("overlap"));
  CHECK_THAT(refused(a, R"("shape":[1],"data_offsets":[10,12])", 12), mentions("gap"));
  CHECK_THAT(refused(a, R"("shape":[2],"data_offsets":[8,10])", 10), mentions("of b disagree"));
  CHECK_THAT(refused(a, R"("shape":[4294967296,4294967296],"data_offsets":[8,8])", 8), mentions("impossibly large"));
  CHECK_THAT(failure([] { index_of("\0\0\0\x40\0\0\0\0{}"s); }), mentions("over the limit"));
}

TEST_CASE("weights must be finite floats") {
  const Scratch folder("pipeline");
  const std::string name = "unet/diffusion_pytorch_model.safetensors";
  std::string bytes = read(folder.path() / name);
  SECTION("NaN") {
    bytes.replace(index_of(bytes).at("conv_out.bias").offset, 4, "\0\0\xC0\x7F"s);
    CHECK_THAT(refusal(folder.write(name, bytes)), mentions("conv_out.bias: it holds NaN"));
  }
  SECTION("integers") {
    bytes.replace(bytes.find("F32"), 3, "I32");
    CHECK_THAT(refusal(folder.write(name, bytes)), mentions("conv_in.bias: its type is I32"));
  }
}

TEST_CASE("pickles that loop, nest or swell do no harm") {
  CHECK(any_bytes::read_pickle(io::as_bytes("\x80\x02]q\0h\0a."s)));  // a list that holds itself
  CHECK(any_bytes::read_pickle(io::as_bytes("\x80\x02N" + std::string(100'000, '\x85') + ".")));
  std::string doubling = "\x80\x02N";
  for (int i = 0; i < 100; ++i) doubling += "q\0h\0\x86"s;  // 2^100 leaves
  CHECK(any_bytes::read_pickle(io::as_bytes(doubling + ".")));

  CHECK_THAT(pickle_failure("X\xFF\xFF\xFF\x7F"), mentions("cut off"));
  CHECK_THAT(pickle_failure("Nr\xFF\xFF\xFF\x7F."), mentions("skips memos"));
  CHECK_THAT(pickle_failure("h\x05."), mentions("never made"));
  CHECK_THAT(pickle_failure("N(\x85."), mentions("not there"));
  CHECK_THAT(pickle_failure("NNa."), mentions("misplaces"));
  CHECK_THAT(pickle_failure("(ios\nsystem\n."), mentions("unknown operation"));
  CHECK_THAT(pickle_failure(std::string(checkpoint::PickleGraph::max_nodes, ']')), mentions("more objects"));
}

TEST_CASE("a tensor cannot reach outside its storage") {
  std::string bytes = read(fixture("linear.pt"));
  bytes[bytes.find("QK\0"s) + 2] = 1;  // the offset that follows the first storage
  CHECK_THAT(failure([&] { index_of(bytes); }), mentions("outside its storage"));
}

TEST_CASE("any changed bytes give tensors inside the file, or one line") {
  for (const char* name : {"linear.pt", "linear_zip64.pt", "linear_legacy.pt"}) {
    check_mutations(read(fixture(name)), any_bytes::read_weight_file, 1000);
  }
  check_mutations(seeded_file({{"a", {2, 3}}, {"b", {4}}}), any_bytes::read_weight_file, 1000);
  for (const char* name : {"guided.pt", "ddpm.ckpt", "flashpack/model.flashpack"}) {
    check_mutations(read(fixture(name)), any_bytes::read_weight_file, 20);
  }
  check_mutations(pickle_in("linear.pt"), any_bytes::read_pickle, 3000);
  for (const char* name : {"sharded/config.json", "scheduler_multistep.json", "scheduler_trained.json"}) {
    check_mutations(read(fixture(name)), any_bytes::read_config, 300);
  }
}
