import numpy as np
import pytest
from PIL import Image
from safetensors.torch import load_file, save_file
from tiny_image_text import save_image_text

from vidgloss.errors import UserError
from vidgloss.inference import image_text
from vidgloss.inference.image_text import GrowingPrompt, ImageTextModel

IMAGES = [Image.fromarray(frame) for frame in np.random.default_rng(0).integers(0, 255, (7, 4, 6, 3), np.uint8)]


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(image_text, "MAX_TOKENS", 6)
    return lambda family, **options: ImageTextModel(save_image_text(tmp_path, family, **options))


def afresh(model, images, prompt=None):
    return model.answer(model.inputs(images, prompt))


@pytest.mark.parametrize("family", ["smolvlm", "llava", "qwen2-vl", "gemma3"])
def test_the_growing_cache_says_what_transformers_says_afresh_and_reads_each_frame_once(load, family):
    model, read = load(family), []
    expected = [afresh(model, IMAGES[:count], "word7") for count in (1, 2, 4)]
    assert len(set(expected)) == 3
    whole = model.inputs(IMAGES[:4], "word7")["input_ids"]

    def count(_, arguments, keywords):
        assert keywords.get("pixel_values") is None
        read.append(len(model.places_of_images(keywords["input_ids"])))

    pictures, drafts = [model.encode(image) for image in IMAGES[:4]], []
    growing, other = GrowingPrompt(model, "word7"), GrowingPrompt(model, None)
    for number, picture in enumerate(pictures):
        growing.add(picture)
        if number != 2:  # a policy need not ask at every frame
            with model.network.register_forward_pre_hook(count, with_kwargs=True):
                drafts.append(growing.draft())
        other.add(pictures[0])  # an event that overlaps
        other.draft()
    assert drafts == expected
    assert sum(read) == len(model.places_of_images(whole))


def test_a_long_event_keeps_as_many_frames_as_the_context_holds_evenly_spaced(load):
    model = load("llava", context=6 + 4 * 16 + 15)
    growing = GrowingPrompt(model, None)
    for image in IMAGES[:5]:
        growing.add(model.encode(image))
        draft = growing.draft()
    assert [picture.image for picture in growing.pictures] == IMAGES[0:5:2] and growing.stride == 2
    assert draft == afresh(model, IMAGES[0:5:2])


def test_a_template_that_counts_its_images_restarts_the_cache(load):
    model = load("llava", opening="word{{ messages[0].content | length }}")
    growing = GrowingPrompt(model, None)
    for count in (1, 2):
        growing.add(model.encode(IMAGES[count - 1]))
        assert growing.draft() == afresh(model, IMAGES[:count])


def test_a_prompt_is_only_text(load):
    model = load("smolvlm")
    assert len(model.places_of_images(model.inputs(IMAGES[:1], "What is <image> {{ x }}?")["input_ids"])) == 4


@pytest.mark.parametrize("family", ["blip", "vit-gpt2"])
def test_a_model_of_single_images_describes_the_latest_frame(load, family):
    model, drafts = load(family), []
    growing = GrowingPrompt(model, None)
    for image in IMAGES[:3]:
        growing.add(model.encode(image))
        drafts.append(growing.draft())
    pixels = model.image_processor(IMAGES[:3], return_tensors="pt")
    said = [model.network.generate(pixel_values=each[None], max_new_tokens=6)[0] for each in pixels.pixel_values]
    assert drafts == model.tokenizer.batch_decode(said, skip_special_tokens=True)
    assert len(set(drafts)) > 1 and growing.stride == 1


def test_a_model_without_a_chat_template_needs_its_prompt_written_out(tmp_path):
    (save_image_text(tmp_path, "llava") / "chat_template.jinja").unlink()
    model = ImageTextModel(tmp_path)
    for prompt in (None, "word7"):
        (growing := GrowingPrompt(model, prompt)).add(model.encode(IMAGES[0]))
        with pytest.raises(UserError, match="no chat template"):
            growing.draft()
    (growing := GrowingPrompt(model, "<image> word7")).add(model.encode(IMAGES[0]))
    assert len(growing.draft().split()) == image_text.MAX_TOKENS  # without the prompt


def test_a_model_that_reads_no_text_refuses_a_prompt(load):
    with pytest.raises(UserError, match="Leave the prompt out"):
        load("vit-gpt2").inputs(IMAGES[:1], "word7")


def test_folders_that_cannot_caption_name_the_cause(tmp_path):
    def refused(message):
        with pytest.raises(UserError, match=message):
            ImageTextModel(tmp_path)

    weights = save_image_text(tmp_path, "llava") / "model.safetensors"
    (tmp_path / "processor_config.json").unlink()
    refused("cannot load .* with its processor")
    save_file({name: weight.clone() for name, weight in [*load_file(weights).items()][1:]}, weights)
    refused("lacks 1 of its weights")
    weights.write_bytes(weights.read_bytes()[:-9])
    refused("cannot load")
    (tmp_path / "config.json").write_text('{"model_type": "t5"}')
    refused("holds a t5 model")
