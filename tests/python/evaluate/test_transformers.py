"""transformers' models, against what their own processor and class make of a picture."""

import iwmf
import numpy as np
import pytest
import torch
import transformers as tr
from iwmf.models import open_differentiable, open_model
from PIL import Image

SMALL = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "intermediate_size": 16}
VISION, SIDES = SMALL | {"image_size": 32, "patch_size": 8}, {"height": 32, "width": 32}


def cropping(kind, side=32):
    return kind(size={"shortest_edge": side}, crop_size=SIDES)


# Each has the model, its processor, and its answer for the processor's pixels.
MODELS = {
    "ViT": lambda: (
        tr.ViTForImageClassification(tr.ViTConfig(**VISION)),
        tr.ViTImageProcessor(size=SIDES, image_mean=[0.4, 0.5, 0.6], image_std=[0.2, 0.3, 0.1]),
        lambda model, x: model(x).logits,
    ),
    "ViT without a pooler": lambda: (
        tr.ViTModel(tr.ViTConfig(**VISION), add_pooling_layer=False),
        tr.ViTImageProcessor(size=SIDES),
        lambda model, x: model(x).last_hidden_state[:, 0],
    ),
    "CLIP": lambda: (
        tr.CLIPModel(tr.CLIPConfig(text_config=SMALL, vision_config=VISION, projection_dim=7)),
        cropping(tr.CLIPImageProcessor),
        lambda model, x: model.visual_projection(model.vision_model(x).pooler_output),
    ),
    "CLIP's vision half, cropped": lambda: (
        tr.CLIPVisionModelWithProjection(tr.CLIPVisionConfig(**VISION, projection_dim=7)),
        cropping(tr.CLIPImageProcessor, 40),
        lambda model, x: model(x).image_embeds,
    ),
    "blue first, as MobileViT": lambda: (
        tr.ViTForImageClassification(tr.ViTConfig(**VISION)),
        cropping(tr.MobileViTImageProcessor, 36),
        lambda model, x: model(x).logits,
    ),
    "normalised twice, as EfficientNet": lambda: (
        tr.ViTForImageClassification(tr.ViTConfig(**VISION)),
        tr.EfficientNetImageProcessor(size=SIDES, image_mean=[0.485, 0.456, 0.406], image_std=[0.48, 0.47, 0.46]),
        lambda model, x: model(x).logits,
    ),
}


@pytest.mark.parametrize("name", MODELS)
def test_a_folder(name, tmp_path):
    network, processor, answer = MODELS[name]()
    network.eval().save_pretrained(tmp_path)
    processor.save_pretrained(tmp_path)
    model = open_differentiable(tmp_path)
    pixels = (np.random.default_rng(0).random((*model.size, 3)) * [250, 120, 40]).astype(np.uint8)
    expected = answer(network, processor(Image.fromarray(pixels), return_tensors="pt").pixel_values).detach().numpy()
    images = torch.tensor(pixels).permute(2, 0, 1)[None] / 255
    assert model.outputs(images).numpy() == pytest.approx(expected, abs=1e-4)
    again = open_model(tmp_path)
    assert iwmf.Guard(again).enrol(pixels) == pytest.approx(expected[0], abs=1e-4) and again.digest == model.digest
    assert model.class_names == (["LABEL_0", "LABEL_1"] if hasattr(network, "classifier") else [])


def test_weights_that_would_be_random_are_refused(tmp_path):
    tr.ViTModel(config := tr.ViTConfig(**VISION)).save_pretrained(tmp_path)
    config.architectures = ["ViTForImageClassification"]
    config.save_pretrained(tmp_path)
    with pytest.raises(iwmf.ModelError, match="lacks the weights classifier"):
        open_model(tmp_path)
