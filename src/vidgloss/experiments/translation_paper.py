"""The figures that Shurtz, Sorenson and Richardson published."""

from typing import Any

from vidgloss.experiments.plans import Contest, Figures, Rival

CITATION = "Shurtz, Sorenson and Richardson, “The Effects of Pretraining in Video-Guided Machine Translation”"
PAIR, RANKING_PAIR = "en-zh", "zh-en"

# Table 1. MAD is counted after its filter, and VATEX before unavailable clips are dropped.
SIZES: dict[str, dict[str, Figures]] = {
    "mad": {"train": {"clips": 183_130, "texts": 183_130}, "validation": {"clips": 10_000, "texts": 10_000}},
    "vatex": {
        "train": {"clips": 25_991, "texts": 129_955},
        "validation": {"clips": 1_500, "texts": 7_500},
        "test": {"clips": 1_500, "texts": 7_500},
    },
    "opensubtitles": {"train": {"texts": 10_643_121}, "validation": {"texts": 560_165}},
}
KEPT = {
    "mad": "The paper counts MAD after its filter, which kept 68.9%.",
    "vatex": "The paper's VATEX counts are nominal: it used 88.0% of the training clips and 88.6% of the others.",
}

# Table 2
RICHNESS: dict[str, Figures] = {
    "mad": {"mtld": 86.515, "msttr": 0.709},
    "opensubtitles": {"mtld": 64.473, "msttr": 0.688},
    "vatex": {"mtld": 32.724, "msttr": 0.527},
    "msrvtt": {"mtld": 26.739, "msttr": 0.507},
}

# Tables 3, 4 and 5: COMET and BLEU, by run
SCORES = {
    "en-zh/lstm/none/vatex": (0.7227, 30.4),
    "en-zh/text/none/vatex": (0.7302, 29.7),
    "en-zh/text/none/mad+vatex": (0.7569, 34.8),
    "en-zh/text/none/opensubtitles+vatex": (0.7662, 36.4),
    "en-zh/text/end15/vatex": (0.7018, 26.7),
    "en-zh/text/end15/mad+vatex": (0.7275, 30.5),
    "en-zh/text/end30/vatex": (0.6786, 23.6),
    "en-zh/text/end30/mad+vatex": (0.6985, 26.7),
    "en-zh/text/random15/vatex": (0.7110, 25.6),
    "en-zh/text/random15/mad+vatex": (0.7349, 30.8),
    "en-zh/text/random30/vatex": (0.6792, 21.3),
    "en-zh/text/random30/mad+vatex": (0.7092, 25.4),
    "en-zh/transformer/none/vatex": (0.7337, 30.3),
    "en-zh/transformer/none/mad+vatex": (0.7573, 35.0),
    "en-zh/transformer/none/mad-text+vatex": (0.7576, 34.6),
    "en-zh/transformer/none/opensubtitles+vatex": (0.7675, 36.8),
    "en-zh/transformer/end15/vatex": (0.7129, 26.5),
    "en-zh/transformer/end15/mad+vatex": (0.7275, 30.5),
    "en-zh/transformer/end30/vatex": (0.6941, 24.8),
    "en-zh/transformer/end30/mad+vatex": (0.7011, 27.1),
    "en-zh/transformer/random15/vatex": (0.7056, 25.9),
    "en-zh/transformer/random15/mad+vatex": (0.7345, 30.4),
    "en-zh/transformer/random30/vatex": (0.7028, 22.9),
    "en-zh/transformer/random30/mad+vatex": (0.7064, 25.4),
    "en-zh/conformer/none/vatex": (0.7344, 29.4),
    "en-zh/conformer/none/mad+vatex": (0.7590, 34.6),
    "en-zh/conformer/none/mad-text+vatex": (0.7582, 34.8),
    "en-zh/conformer/none/opensubtitles+vatex": (0.7684, 36.5),
    "en-zh/conformer/end15/vatex": (0.7157, 27.2),
    "en-zh/conformer/end15/mad+vatex": (0.7375, 31.1),
    "en-zh/conformer/end30/vatex": (0.6985, 25.0),
    "en-zh/conformer/end30/mad+vatex": (0.7147, 27.4),
    "en-zh/conformer/random15/vatex": (0.7161, 26.1),
    "en-zh/conformer/random15/mad+vatex": (0.7414, 31.1),
    "en-zh/conformer/random30/vatex": (0.7007, 23.0),
    "en-zh/conformer/random30/mad+vatex": (0.7267, 26.6),
}

# Table 3 also tests the video encoders against each other, and every model against the LSTM.
ARCHITECTURE_TESTS = [
    Contest(
        Rival(
            key="transformer",
            heading="Transformer",
            meaning="the Conformer's score less that of the Transformer with the same pretraining",
        ),
        lambda run: {"conformer": "transformer"}.get(run.model),
    ),
    Contest(Rival(key="lstm", heading="LSTM", meaning="a row's score less the LSTM baseline's"), lambda run: "lstm"),
]

# Table 6: the mean rank, and whether it is marked, by mask and pretraining
RANKS = {
    "none": {"": (2.455, False), "mad": (2.06, True), "mad-text": (2.015, True), "opensubtitles": (1.85, True)},
    "end30": {"": (2.505, False), "mad": (2.415, False), "mad-text": (2.365, False), "opensubtitles": (2.12, True)},
    "random30": {"": (2.57, False), "mad": (2.505, False), "mad-text": (2.26, False), "opensubtitles": (2.12, True)},
}

# Table 7
ABLATION: dict[str, dict[str, Any]] = {
    "conformer": {"paper": {"delta_comet": 0.0013, "delta_bleu": 0.0}},
    "transformer": {"paper": {"delta_comet": -0.0165, "delta_bleu": -0.8571}, "paper_marks": ["delta_bleu"]},
}

# Table 8, by the names of a recipe's settings
HYPERPARAMETERS: dict[str, int | float | str] = {
    "video_encoder": "conformer, transformer",
    "kind": "transformer",
    "width": 512,
    "feed_forward": 2048,
    "heads": 8,
    "video_layers": 6,
    "text_layers": 6,
    "decoder_layers": 6,
    "optimizer": "adam",
    "activation": "swish",
    "learning_rate": 1e-4,
    "batch_size": 32,
    "dropout": 0.1,
}

# A model counts as trained by the paper's recipe if it has all these settings. Those that Table 8 does not give come
# from the authors' code, and the LSTM's from Wang et al. (2019).
PLAIN = {"optimizer": "adam", "label_smoothing": 0, "warmup_steps": 0, "decay": False, "group_by_clip": False}
PLAIN |= {"averaging": 0, "epoch_size": None, "validation_beam": None}
TRANSFORMER_RECIPE = {
    **{key: value for key, value in HYPERPARAMETERS.items() if key != "video_encoder"},
    **PLAIN,
    **{"finetuning_learning_rate": 5e-5, "weight_decay": 0, "pre_norm": False, "kernel": 31, "patience": 5, "beam": 5},
}
LSTM_RECIPE = {
    **{"embedding": 512, "encoder_width": 256, "layers": 2, "dropout": 0.5},
    **PLAIN,
    **{"learning_rate": 1e-3, "weight_decay": 5e-5, "batch_size": 512, "max_epochs": 50},
}
RECIPES = {"transformer": TRANSFORMER_RECIPE, "lstm": LSTM_RECIPE}  # by architecture

# Table 9
RUNTIMES: dict[str, Figures] = {
    "lstm": {"hours": 11.5},
    "text": {"hours": 10, "tokens_per_second": 603},
    "transformer": {"hours": 13, "tokens_per_second": 570},
    "conformer": {"hours": 12, "tokens_per_second": 566},
}
