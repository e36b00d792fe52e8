# Multi30k: captions of photographs in English, German, French and Czech. Its text is downloaded, and you bring the
# images or their features. Put the settings below in a file, and run: vidgloss run --preset multi30k --configfile my.yaml
#
# corpora:
#   multi30k:
#     video: {source: videos, path: flickr30k-images, encoder: clip-b32}    # without it, only text models train
#     # or:  {source: features, path: clip-b32.h5, encoder: clip-b32}
#     test_set: test_2016_flickr    # or test_2017_flickr, test_2017_mscoco, test_2018_flickr
#     # In place of test_set, your own copy of the text: `file`, or `train` and so on, as in own.yaml
# translation:
#   pair: en-de                     # any two of en, de, fr and cs
#
# The last three models start from t5-small, which translates English into German and French. For another pair, or a
# better start, name other weights for each of them:
#
# models:
#   published: {weights: "hf:Helsinki-NLP/opus-mt-en-cs"}

study: multi30k
recipe: fast

corpora:
  multi30k:
    overlap: drop

comet:
  enabled: false      # true downloads COMET, and adds its scores

tokenizer:
  pieces: 4000
  sample: 200000
  min_word_count: 2

translation:
  corpus: multi30k
  pair: en-de
  models: [text, transformer, published, pretrained, pretrained-video]
  masks: [none]
  recipes:            # the models from scratch are those of own.yaml
    transformers:
      architecture:
        width: 128
        heads: 4
        feed_forward: 512
        text_layers: 2
        video_layers: 1
        decoder_layers: 2
        kernel: 7

captioning:
  corpus: null

fast:
  transformers:
    training:
      learning_rate: 5.0e-3
      finetuning_learning_rate: 3.0e-3
      warmup_steps: 30
      batch_size: 64
      group_by_clip: false
      max_epochs: 20
      validate_every: 2
      validation_size: 1000
