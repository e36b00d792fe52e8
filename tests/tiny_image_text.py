"""Image-text models of several families, with random weights, saved as transformers publishes them."""

import torch
import transformers as hf
from tokenizers import Tokenizer, models, pre_tokenizers

WORDS = [f"word{number}" for number in range(40)]
MARKS = ["<pad>", "<s>", "</s>", "<unk>", "<image>", "<video>", "<open>", "<close>", "<global-img>"]
MARKS += ["<fake_token_around_image>"]
PAD, BOS, EOS, UNKNOWN, IMAGE, VIDEO, OPEN, CLOSE = range(8)
SIZES = {"hidden_size": 32, "intermediate_size": 32, "num_hidden_layers": 2, "num_attention_heads": 2}
# Large weights, so that the answer depends on every frame and on its position.
SIZES |= {"initializer_range": 0.4}
IDS = {"vocab_size": len(MARKS + WORDS), "pad_token_id": PAD, "bos_token_id": BOS, "eos_token_id": EOS}
TEXT = {**SIZES, **IDS, "num_key_value_heads": 2}
VISION = {**SIZES, "image_size": 32, "patch_size": 8}
SQUARE = {"height": 32, "width": 32}


def _tokenizer(**extra):
    core = Tokenizer(models.WordLevel({word: number for number, word in enumerate(MARKS + WORDS)}, "<unk>"))
    core.pre_tokenizer = pre_tokenizers.Whitespace()
    core.add_special_tokens(MARKS)
    names = dict(zip(("pad_token", "bos_token", "eos_token", "unk_token"), MARKS, strict=False))
    return hf.PreTrainedTokenizerFast(tokenizer_object=core, extra_special_tokens=extra, **names)


def _template(image, opening="word0"):
    parts = f"{{% if part.type == 'image' %}}{image}{{% else %}}{{{{ part.text }}}}{{% endif %}}"
    return f"<s>{opening} {{% for part in messages[0].content %}}{parts}{{% endfor %}} word1"


def _smolvlm():
    config = hf.SmolVLMConfig(
        text_config=TEXT | {"model_type": "llama"}, vision_config=VISION, image_token_id=IMAGE, pad_token_id=PAD
    )
    images = hf.SmolVLMImageProcessor(size={"longest_edge": 128}, max_image_size={"longest_edge": 32})
    return config, hf.SmolVLMProcessor(images, _tokenizer(), hf.SmolVLMVideoProcessor(), 4, _template("<image>"))


def _llava(opening="word0", context=2048):
    text = TEXT | {"model_type": "llama", "max_position_embeddings": context}
    config = hf.LlavaConfig(text_config=text, vision_config=VISION, image_token_index=IMAGE)
    images = hf.CLIPImageProcessor(size={"shortest_edge": 32}, crop_size=SQUARE)
    options = {"patch_size": 8, "vision_feature_select_strategy": "default", "num_additional_image_tokens": 1}
    return config, hf.LlavaProcessor(images, _tokenizer(), chat_template=_template("<image>", opening), **options)


def _qwen2_vl():
    """Its positions have three axes."""
    text = TEXT | {"rope_parameters": {"rope_type": "default", "mrope_section": [2, 3, 3], "rope_theta": 100.0}}
    vision = {"depth": 1, "embed_dim": 32, "hidden_size": 32, "num_heads": 2, "initializer_range": 0.4}
    ids = {"image_token_id": IMAGE, "video_token_id": VIDEO, "vision_start_token_id": OPEN}
    tokenizer = _tokenizer(image_token="<image>", video_token="<video>")
    halves = hf.Qwen2VLImageProcessor(), tokenizer, hf.Qwen2VLVideoProcessor()
    processor = hf.Qwen2VLProcessor(*halves, chat_template=_template("<open><image><close>"))
    return hf.Qwen2VLConfig(text_config=text, vision_config=vision, vision_end_token_id=CLOSE, **ids), processor


def _gemma3():
    """An image's tokens all see each other, and one layer has a sliding window."""
    text = TEXT | {"head_dim": 16, "sliding_window": 12, "layer_types": ["sliding_attention", "full_attention"]}
    ids = {"image_token_index": IMAGE, "boi_token_index": OPEN, "eoi_token_index": CLOSE}
    config = hf.Gemma3Config(text_config=text, vision_config=VISION, mm_tokens_per_image=4, **ids)
    config.tie_word_embeddings = False  # or it only repeats its last word
    tokenizer = _tokenizer(image_token="<image>", boi_token="<open>", eoi_token="<close>")
    return config, hf.Gemma3Processor(hf.Gemma3ImageProcessor(size=SQUARE), tokenizer, _template("<open>"), 4)


def _blip():
    """It reads one image, and has no chat template."""
    config = hf.BlipConfig(text_config=SIZES | IDS | {"sep_token_id": EOS}, vision_config=VISION)
    return config, hf.BlipProcessor(hf.BlipImageProcessor(size=SQUARE), _tokenizer())


def _vit_gpt2():
    """An encoder and a decoder, with no processor to join them."""
    decoder = hf.GPT2Config(n_embd=32, n_layer=1, n_head=2, initializer_range=0.4, **IDS)
    config = hf.VisionEncoderDecoderConfig.from_encoder_decoder_configs(hf.ViTConfig(**VISION), decoder)
    config.decoder_start_token_id, config.pad_token_id = BOS, PAD
    return config, hf.ViTImageProcessor(size=SQUARE), _tokenizer()


FAMILIES = {
    "smolvlm": _smolvlm,
    "llava": _llava,
    "qwen2-vl": _qwen2_vl,
    "gemma3": _gemma3,
    "blip": _blip,
    "vit-gpt2": _vit_gpt2,
}


def save_image_text(folder, family="smolvlm", **options):
    config, *parts = FAMILIES[family](**options)
    torch.manual_seed(0)
    network = hf.AutoModelForImageTextToText.from_config(config)
    for name, weight in network.named_parameters():
        if "projection_weight" in name:  # Gemma's starts at zero
            weight.data.normal_()
    network.generation_config.suppress_tokens = list(range(len(MARKS)))  # so that it says something
    for part in (network, *parts):
        part.save_pretrained(folder)
    return folder
