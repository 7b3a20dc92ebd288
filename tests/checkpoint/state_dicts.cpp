// Files that torch.save wrote, and networks with the names of their authors' code.

#include <checkpoint/files.hpp>

using namespace files;

TEST_CASE("offsets, strides, shared storages, parameters and doubles are read exactly") {
  for (const char* name : {"views.pt", "views_legacy.pt"}) {
    const checkpoint::TensorIndex tensors = checkpoint::index_weights(fixture(name));
    CHECK(tensors.size() == shapes_of("pipeline/unet/diffusion_pytorch_model.safetensors").size());
    for (const auto& tensor : tensors) {
      CAPTURE(name, tensor.first);
      const checkpoint::Extents& shape = tensor.second.shape;
      CHECK(checkpoint::read_values(tensor.second) == seeded::weight(tensor.first, {shape.begin(), shape.end()}));
    }
  }
}

TEST_CASE("zip, zip64 and the legacy format hold the same tensors") {
  const checkpoint::TensorIndex plain = checkpoint::index_weights(fixture("linear.pt"));
  for (const char* name : {"linear_zip64.pt", "linear_legacy.pt"}) {
    const checkpoint::TensorIndex other = checkpoint::index_weights(fixture(name));
    CHECK(other.size() == 2);
    for (const char* key : {"weight", "bias"}) {
      CHECK(checkpoint::read_values(other.at(key)) == checkpoint::read_values(plain.at(key)));
    }
  }
}

TEST_CASE("bare diffusers weights load once the options say what shapes cannot") {
  CHECK_THAT(refusal(fixture("views.pt")), mentions("no config.json"));
  CHECK_THAT(refusal(fixture("views.pt"), {.groups = 2}), mentions("head_width"));
  CHECK(error(fixture("views.pt"), "tiny", {.groups = 2, .head_width = 3}) < 1e-3);
  CHECK(error(fixture("views_legacy.pt"), "tiny", {.config = fixture("sharded/config.json")}) < 1e-3);
}

TEST_CASE("a training checkpoint gives its moving average, and runs nothing") {
  iwmf::LoadOptions options{.groups = 2, .head_width = 3};
  CHECK(error(fixture("training.pt"), "tiny", options) < 1e-3);
  CHECK_THAT(read(fixture("training.pt")), mentions("mkdir"));
  CHECK(!fs::exists("made-by-a-pickle"));
  options.prefix = "model";
  CHECK(error(fixture("training.pt"), "tiny", options) > 1);
  options.prefix = "teacher";
  CHECK_THAT(refusal(fixture("training.pt"), options), mentions(R"(has "model.module", "model_ema")"));
}

TEST_CASE("the moving average is known by its name or its place") {
  const auto choose = [](std::initializer_list<const char*> prefixes) {
    std::map<std::string, checkpoint::Naming> networks;
    for (const char* prefix : prefixes) networks[prefix] = checkpoint::Naming::ddpm;
    return checkpoint::choose_network(networks, std::nullopt);
  };
  CHECK(choose({"_orig_mod"}) == "_orig_mod");
  CHECK(choose({"ema.online_model", "ema.ema_model", "model"}) == "ema.ema_model");
  CHECK(choose({"network", "average"}) == "average");
  CHECK(choose({"non_ema", "model"}) == "model");
  CHECK(choose({"", "EMA"}) == "EMA");
  CHECK(choose({"2.module", "10"}) == "10");
  CHECK_THAT(failure([&] { choose({"student", "teacher"}); }), mentions(R"(several networks, "student", "teacher")"));
}

TEST_CASE("checkpoints of the original DDPM code give that code's output") {
  CHECK(error(fixture("ddpm.ckpt"), "ddpm", {.groups = 2}) < 1e-3);
  const Scratch folder;
  const Json shapes = Json::parse(read(fixture("ddpm_layout.json")));
  CHECK(error(folder.write("no extension", seeded_file(shapes, "module.")), "ddpm_layout") < 1e-3);
}

TEST_CASE("checkpoints of guided-diffusion give that code's output and variance") {
  CHECK(error(fixture("guided.pt"), "guided", {.groups = 2, .head_width = 3}) < 1e-3);
  CHECK_THAT(refusal(fixture("guided.pt"), {.groups = 2, .head_width = 4}), mentions("4, does not divide"));

  const Scratch folder;
  const fs::path guided = folder.write("guided", seeded_file(Json::parse(read(fixture("guided_layout.json")))));
  const iwmf::Unet network = iwmf::load_unet(guided, {.head_width = 64});
  CHECK(seeded::error(network, expected("guided_layout")) < 1e-3);
  CHECK(network.info().variance == iwmf::Variance::learned_range);
  CHECK(!network.info().size);

  const fs::path improved = folder.write("improved", seeded_file(Json::parse(read(fixture("improved_layout.json")))));
  CHECK_THAT(refusal(improved), mentions("head_width"));
  CHECK(error(improved, "improved_layout", {.head_width = 32, .new_attention_order = true}) < 1e-3);
  CHECK(error(improved, "improved_layout", {.head_width = 32}) > 1e-2);
}

TEST_CASE("guided-diffusion's counts of heads give that code's output, and are asked for") {
  const Scratch folder;
  const fs::path file = folder.write("heads", seeded_file(Json::parse(read(fixture("heads_layout.json")))));
  CHECK_THAT(refusal(file), mentions("the option head_width") && mentions("the option heads"));
  CHECK(error(file, "heads", {.heads = 4}) < 1e-3);
  CHECK(error(file, "up_heads", {.heads = 4, .up_heads = 2}) < 1e-3);
  CHECK(error(file, "heads_new_order", {.new_attention_order = true, .heads = 4, .up_heads = 2}) < 1e-3);
  CHECK(error(file, "heads", {.head_width = 16}) > 1e-2);
  CHECK_THAT(refusal(file, {.heads = 3}), mentions("heads, 3, does not divide the width 32"));
  CHECK_THAT(refusal(file, {.heads = 0}), mentions("at least 1"));
  CHECK_THAT(refusal(file, {.head_width = 16, .heads = 4}), mentions("not both"));
  CHECK_THAT(refusal(file, {.head_width = 16, .up_heads = 4}), mentions("needs the option heads"));
}

TEST_CASE("a first level at half the width, as in the 512 x 512 design, gives guided-diffusion's output") {
  const Scratch folder;
  const fs::path file = folder.write("half", seeded_file(Json::parse(read(fixture("half_first_layout.json")))));
  CHECK(error(file, "half_first", {.heads = 4}) < 1e-3);
}

TEST_CASE("only the published shapes of guided-diffusion need no option") {
  const auto infer = [](const std::string& name, const Json& changes = Json::object()) {
    Json shapes = Json::parse(read(fixture("../published/" + name + ".json")));
    shapes.update(changes);
    checkpoint::TensorIndex tensors;
    for (auto entry = shapes.begin(); entry != shapes.end(); ++entry) entry->get_to(tensors[entry.key()].shape);
    return checkpoint::infer_config({checkpoint::select_state_dict(tensors, std::nullopt), 1U << 30U}, {});
  };
  for (const char* name : {"imagenet", "imagenet_512", "ffhq"}) {
    CHECK(infer(name).head_width == 64);
    CHECK_THAT(failure([&] { infer(name, {{"input_blocks.1.1.qkv.weight", {3, 1}}}); }), mentions("the option heads"));
  }
  CHECK(infer("imagenet").sample_size == iwmf::Size{256, 256});
  CHECK(infer("imagenet_512").sample_size == iwmf::Size{512, 512});
}

TEST_CASE("a missing, misshapen or spare tensor is named as the file names it") {
  const Scratch folder;
  const auto refused = [&](const Json& shapes) {
    return refusal(folder.write("weights", seeded_file(shapes)), {.groups = 2, .head_width = 3});
  };
  Json shapes = shapes_of("guided.pt");
  SECTION("each one missing") {
    for (auto entry = shapes.begin(); entry != shapes.end(); ++entry) {
      if (!entry.key().ends_with(".weight")) continue;
      Json fewer = shapes;
      fewer.erase(entry.key());
      CHECK_THAT(refused(fewer), mentions("weights: the tensor " + entry.key() + " is missing"));
    }
  }
  SECTION("misshapen") {
    shapes["middle_block.1.qkv.weight"] = {18, 5, 1};
    CHECK_THAT(refused(shapes), mentions("middle_block.1.qkv.weight is 18 x 5 x 1, but the architecture needs 18 x 6"));
  }
  SECTION("spare") {
    shapes["middle_block.3.weight"] = {4};
    CHECK_THAT(refused(shapes), mentions("middle_block.3.weight has no place"));
  }
}

TEST_CASE("a config that leaves out layers of its weights is refused") {
  const Scratch folder("old_names");
  folder.set("config.json", {{"add_attention", false}});
  CHECK_THAT(refusal(folder.path()), mentions("mid_block.attentions.0") && mentions("disagree"));
}

TEST_CASE("other kinds of model are refused by name") {
  const Scratch folder;
  const auto refused = [&](std::initializer_list<const char*> names) {
    Json shapes;
    for (const char* name : names) shapes[name] = {2};
    return refusal(folder.write("weights", seeded_file(shapes)));
  };
  CHECK_THAT(refused({"model.module.all_modules.0.W"}), mentions("NCSN++") && mentions("DDPM++"));
  CHECK_THAT(refused({"time_embed.0.weight", "label_emb.weight"}), mentions("class-conditional"));
  CHECK_THAT(refused({"time_embed.0.weight", "out.2.qkv_proj.weight"}), mentions("classifier"));
  CHECK_THAT(refused({"m.time_embed.0.weight", "m.middle_block.1.transformer_blocks.0.x"}),
             mentions("Stable Diffusion"));
  CHECK_THAT(refused({"layer1.0.conv1.weight"}),
             mentions("another kind of model") && mentions("layer1.0.conv1.weight"));
  CHECK_THAT(refusal(fixture("whole_module.pt")),
             mentions("torch.nn.modules.linear.Linear") && mentions("state_dict()"));
  CHECK_THAT(refusal(fixture("torchscript.pt")), mentions("TorchScript"));
  CHECK_THAT(refusal(fixture("plain.pkl")), mentions("not one that torch.save wrote"));
  CHECK_THAT(refusal(fixture("deflated.pt")), mentions("compressed"));
}
