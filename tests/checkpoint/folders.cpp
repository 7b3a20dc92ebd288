// Folders that diffusers' save_pretrained wrote.

#include <checkpoint/files.hpp>
#include <iwmf/io/model_files.hpp>

using namespace files;

TEST_CASE("every layout of a diffusers folder gives diffusers' output") {
  CHECK(error(fixture("pipeline"), "tiny") < 1e-3);
  CHECK(error(fixture("pipeline/unet/"), "tiny") < 1e-3);
  CHECK(error(fixture("pipeline/unet/diffusion_pytorch_model.safetensors"), "tiny") < 1e-3);
  CHECK(error(fixture("sharded"), "tiny") < 1e-3);
  CHECK(error(fixture("sharded/diffusion_pytorch_model.safetensors.index.json"), "tiny") < 1e-3);
  CHECK(error(fixture("old_names"), "tiny") < 1e-3);
  CHECK(error(fixture("unet_ema"), "tiny") < 1e-3);
  CHECK(error(fixture("flashpack"), "bf16") < 1e-3);
  CHECK(error(fixture("variants"), "fp16", {.variant = "fp16"}) < 1e-4);
  CHECK(error(fixture("variants"), "bf16", {.variant = "bf16"}) < 1e-4);
  CHECK(error(fixture("variants"), "fp16", {.variant = "bf16"}) > 1e-3);
}

TEST_CASE("a variant is chosen without asking only when there is no choice") {
  CHECK_THAT(refusal(fixture("variants")), mentions(R"(the variants "bf16", "fp16")"));
  CHECK_THAT(refusal(fixture("variants"), {.variant = "ema"}), mentions(R"(no variant "ema", only "bf16", "fp16")"));
  CHECK_THAT(refusal(fixture("variants"), {.variant = "../x"}), mentions("not ../x"));
  CHECK_THAT(refusal(fixture("views.pt"), {.variant = "fp16"}), mentions("only in a folder"));

  const Scratch folder("variants");
  fs::remove(folder.path() / "diffusion_pytorch_model.fp16.safetensors");
  CHECK(error(folder.path(), "bf16") < 1e-4);
  folder.write("diffusion_pytorch_model.bin", read(fixture("old_names/diffusion_pytorch_model.bin")));
  CHECK(error(folder.path(), "tiny") < 1e-4);
}

TEST_CASE("a pipeline's scheduler is found from the pipeline and from its unet folder") {
  for (const char* name : {"pipeline", "pipeline/unet", "pipeline/unet/diffusion_pytorch_model.safetensors"}) {
    const iwmf::Unet network = iwmf::load_unet(fixture(name));
    CHECK(network.schedule().size() == 500);
    CHECK(std::abs(network.schedule().beta(499) - 0.03) < 1e-12);
    CHECK(network.info().variance == iwmf::Variance::fixed_large);
    CHECK(network.info().size == iwmf::Size{8, 8});
  }
}

TEST_CASE("options replace what the folder says") {
  const fs::path model = fixture("pipeline");
  CHECK(!iwmf::load_unet(model, {.any_size = true}).info().size);
  CHECK(iwmf::load_unet(model, {.size = iwmf::Size{16, 12}}).info().size == iwmf::Size{16, 12});
  CHECK(iwmf::load_unet(model, {.schedule = iwmf::Schedule::cosine(77)}).schedule().size() == 77);
  CHECK(error(model, "tiny", {.prediction = iwmf::PredictionType::velocity}) > 0.1);
  CHECK(error(model, "tiny", {.head_width = 0}) > 1e-2);
  CHECK_THAT(refusal(model, {.size = iwmf::Size{7, 8}}), mentions("sample_size, 7"));
  CHECK_THAT(refusal(model, {.size = iwmf::Size{8, 8}, .any_size = true}), mentions("both"));
  CHECK_THAT(refusal(model, {.groups = 0}), mentions("norm_num_groups"));
  CHECK_THAT(refusal(model, {.max_parameters = 1000}), mentions("max_parameters, 1000"));
}

TEST_CASE("a config reads the same however an editor saved it") {
  const Scratch folder("old_names");
  std::string windows = "\xEF\xBB\xBF";
  for (const char letter : read(fixture("old_names/config.json")))
    windows += letter == '\n' ? "\r\n" : std::string(1, letter);
  folder.write("config.json", windows);
  CHECK(error(folder.path(), "tiny") < 1e-3);
  folder.write("config.json", std::string("\xFF\xFE{\0}\0", 6));
  CHECK_THAT(refusal(folder.path()), mentions("config.json: the file is UTF-16"));
  folder.write("config.json", "{\n\"sample_size\": 8,\n}");
  CHECK_THAT(refusal(folder.path()), mentions("config.json: the JSON is not valid") && mentions("line 3"));
}

TEST_CASE("a folder's name may be any text") {
  const Scratch folder;
  const fs::path model = folder.path() / checkpoint::path_of("mod\xC3\xA8le 100% [a].json");
  fs::copy(fixture("sharded"), model);
  CHECK(error(model, "tiny") < 1e-3);
}

TEST_CASE("shards must be whole, apart and beside their index") {
  const std::string index = "diffusion_pytorch_model.safetensors.index.json";
  const std::string first = "diffusion_pytorch_model-00001-of-00002.safetensors";
  const std::string second = "diffusion_pytorch_model-00002-of-00002.safetensors";
  const Scratch folder("sharded");
  SECTION("missing") {
    fs::remove(folder.path() / second);
    CHECK_THAT(refusal(folder.path()), mentions(second + ": cannot open"));
  }
  SECTION("repeated") {
    folder.write(second, read(folder.path() / first));
    CHECK_THAT(refusal(folder.path()), mentions("is in another shard too"));
  }
  SECTION("elsewhere") {
    for (const char* name : {"../other.safetensors", "/other.safetensors", "a\\b", "C:b", ""}) {
      folder.set(index, {{"weight_map", {{"conv_in.weight", name}}}});
      CHECK_THAT(refusal(folder.path()), mentions("a file in the same folder"));
    }
  }
}

TEST_CASE("what a folder lacks is named") {
  const Scratch folder("old_names");
  CHECK_THAT(refusal(folder.path() / "absent"), mentions("absent: cannot open the file"));
  CHECK_THAT(refusal(""), mentions("empty"));
  CHECK_THAT(refusal(folder.path() / "config.json"), mentions("give its folder"));
  SECTION("config") {
    fs::remove(folder.path() / "config.json");
    CHECK_THAT(refusal(folder.path()), mentions("no config.json"));
  }
  SECTION("weights") {
    fs::remove(folder.path() / "diffusion_pytorch_model.bin");
    CHECK_THAT(refusal(folder.path()), mentions("no diffusers weights"));
  }
}

TEST_CASE("of a repository's files, those that load_unet reads are fetched") {
  using Names = std::vector<std::string>;
  const Names needed{"model_index.json", "unet/config.json", "scheduler/scheduler_config.json",
                     "unet/diffusion_pytorch_model.safetensors"};
  Names files{"README.md", "config.json", "scheduler_config.json", "unet/diffusion_pytorch_model.bin"};
  files.insert(files.end(), needed.begin(), needed.end());
  Names fetched;
  const auto fetch = [&](const std::string& name) { return fixture("pipeline") / fetched.emplace_back(name); };
  CHECK(iwmf::fetch_model_files(files, "", fetch) == fixture("pipeline"));
  CHECK(fetched == needed);
  CHECK_THAT(failure([&] { iwmf::fetch_model_files(files, "fp16", fetch); }), mentions("no variant"));
}

TEST_CASE("a latent pipeline is refused, though its U-Net would load") {
  const Scratch folder("pipeline");
  folder.set("model_index.json", {{"vqvae", {"diffusers", "VQModel"}}});
  CHECK_THAT(refusal(folder.path()), mentions("latent diffusion"));
  CHECK_THAT(refusal(folder.path() / "unet"), mentions("latent diffusion"));
}
