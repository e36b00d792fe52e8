# Both studies in miniature, on generated videos, through the same rules as the real ones.

study: demo
generated: true
recipe: fast
threads: 1            # the models are tiny, so several jobs at once beat several threads in one

vatex:
  video:
    source: videos
    path: results/demo/inputs/vatex/clips
    encoder: clip-b32
    shards: 1

mad:
  features: results/demo/inputs/mad/CLIP_B32_frames_features_5fps.h5
  encoder: clip-b32
  validation_size: 40
  translation:
    file: results/demo/inputs/mad/translations.tsv

opensubtitles:
  validation_share: 0.03

comet:
  enabled: false

tokenizer:
  pieces: 500

translation:
  masks: [none, end30]
  skip:               # the Conformer has the whole grid, and the others a part of it
    - "*/transformer/*/*+vatex"
    - "*/transformer/end30/*"
    - "*/text/end30/*+vatex"
  recipes:
    transformers:
      architecture:
        width: 48
        heads: 2
        feed_forward: 96
        text_layers: 1
        video_layers: 1
        decoder_layers: 1
        kernel: 3
        dropout: 0
        max_positions: 64
    lstm:
      architecture:
        embedding: 48
        encoder_width: 16
        layers: 1
        dropout: 0

simultaneous:
  enabled: true
  models: [text, conformer]
  prefixes: 0
  policies: {wait-k: [1, 3], agreement: [2], confidence: []}
  pace: 2

captioning:
  video: {source: videos, path: results/demo/inputs/activitynet/videos, encoder: clip-b32}
  audio: {source: videos, path: results/demo/inputs/activitynet/videos, encoder: logmel}
  shards: 1
  embeddings: learned
  latencies: [0.55, 0.33]
  recipe:
    architecture:
      audio_width: 32
      video_width: 32
      caption_width: 32
      attention_width: 32
      heads: 2
      expansion: 2
      encoder_blocks: 1
      decoder_blocks: 1
      dropout: 0
      embedding_std: null
    detector: {width: 32}
    search: {max_tokens: 8}

fast:
  transformers:
    training: &training
      optimizer: muon
      learning_rate: 1.0e-2
      finetuning_learning_rate: 1.0e-2
      warmup_steps: 10
      decay: true
      batch_size: 50
      max_epochs: 16
      validate_every: 4
      validation_size: 60
  lstm:
    training: *training
  mad:
    training: {max_epochs: 8}
  opensubtitles:
    training: {max_epochs: 4}
  captioner:
    training:
      learning_rate: 0.01
      finetuning_learning_rate: 0.005
      warmup_steps: 10
      label_smoothing: 0.1
      batch_size: 32
      max_epochs: 6
      validate_every: 6
  student:
    detector: {labels: accuracy}    # equation 21, whose S the figure caption-training varies
    training: {max_epochs: 20, validate_every: 4}
