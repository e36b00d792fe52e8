# Both studies in miniature, on generated videos, through the same rules as the real ones.

study: demo
generated: true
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
        pre_norm: true
        max_positions: 64
      training: &training
        optimizer: muon
        learning_rate: 1.0e-2
        finetuning_learning_rate: 1.0e-2
        warmup_steps: 10
        decay: true
        batch_size: 50
        group_by_clip: true
        max_epochs: 16
        validate_every: 4
        validation_size: 60
    lstm:
      architecture:
        embedding: 48
        encoder_width: 16
        layers: 1
        dropout: 0
      training: *training
    mad:
      training:
        max_epochs: 8
    opensubtitles:
      training:
        max_epochs: 4

captioning:
  enabled: false
