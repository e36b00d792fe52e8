# The full reproduction, and the default of every setting. A file given with --configfile, and
# values given with --config, override only the keys that they name.

study: paper          # results go to results/<study>/
generated: false      # true: generate stand-ins for the data sets, and say so in every table
seed: 1               # of splits, masks, samples, and the first training of each run
seeds: 1              # how many times each run is trained; tables then give mean and spread
recipe: paper         # how models are trained: paper (as published) | fast (with the changes in models/fast.yaml)
fast: {}              # overrides of models/fast.yaml, under its keys. Only the fast recipe takes them
precision: auto       # auto: the fastest arithmetic that this processor has, such as bfloat16 or int8 | float32: exact
tables: null          # the tables to build, by name; null: all that this study can
threads: 8            # at most, for each job that trains, decodes or runs COMET; fewer where cores are few, or shared among GPUs

corpora: {}           # your own, by name. own.yaml shows their settings

# Your own models, each as its changes to another, or as a file with the same keys. Train them by translation.models.
#   wide: {extends: text, architecture: {width: 1024}, training: {batch_size: 64}, search: {beam: 4}}
#   brief: {extends: conformer, corpora: {mad: {training: {max_epochs: 2}}}}    # only while it trains on that corpus
#   slow: slow.yaml
# Under the name of a built-in model, or `captioner` or `student`, they change that model. models/ has their keys.
models: {}

vatex:
  splits: official    # official: train on the training file, and halve the validation file
                      # validation-only: take all three splits from the validation file
  held_out_share: 0.06    # validation-only: the share of clips in each of validation and test
  video:
    source: youtube   # youtube | videos (a folder of clips or whole videos) |
                      # features (a folder of .npy files, or an HDF5 file) | none
    path: null        # for videos and features
    encoder: clip-l14 # what extracts the features, or made the ones at `path`: clip-l14, clip-b32 or i3d
    shards: 16        # jobs that downloading and extraction are divided into
    stall_seconds: 120    # a video that yields no frame for this long is tried again
    download:
      url: https://www.youtube.com/watch?v={id}
      pause_seconds: 12   # between two videos, over all shards
      retries: 3          # of a clip that failed for a passing reason
      cookies: null       # a cookies.txt file for yt-dlp
      skip_failed: false  # true: go on without the clips that still fail for a passing or unknown reason

mad:
  enabled: true       # false builds everything that does not need MAD
  annotations: null   # null: MAD_train.json in or below resources/mad. A version 2 CSV file works too
  features: null      # null: CLIP_L14_frames_features_5fps.h5, in the same way
  encoder: clip-l14   # what made those features
  validation_size: 10000
  translation:
    file: null        # translations that you have, used instead of an engine
    engine: none      # a translator to run here (hf:OWNER/NAME or a folder), or who is sent MAD's confidential text:
                      # google (the paper's), libre, deepl, baidu or mymemory
    url: null         # the engine's address, which libre needs: https, or http to this machine
    requests_per_second: 2
    timeout_seconds: 30
    retries: 6
  filter:             # by COMET-QE, where comet is enabled
    threshold: 0      # keep the pairs that score above this
    keep_fraction: null   # or keep this share of the pairs, best first (the paper kept 0.689)

opensubtitles:
  enabled: true
  validation_share: 0.05

msrvtt:
  enabled: true

comet:
  enabled: true
  model: Unbabel/wmt22-comet-da            # a name on Hugging Face, or the path of a checkpoint
  filter_model: Unbabel/wmt20-comet-qe-da
  python: null        # an interpreter that has unbabel-comet; null: an environment that sets itself up
  batch_size: 32

tokenizer:
  pieces: 24000       # of the joint SentencePiece BPE model
  sample: 1000000     # at most this many pairs of each corpus train it
  min_word_count: 5   # of the LSTM baseline's vocabulary

translation:
  corpus: vatex       # what every run ends on and is tested on: vatex, a name under `corpora`, or null for no translation
  pretraining: []     # corpora to pretrain on, each in a run of its own. With none, vatex gets the paper's pretrainings
  pair: en-zh
  models: [lstm, text, transformer, conformer]
  masks: [none, end15, end30, random15, random30]
  metrics: [bleu, chrf, comet]   # of the tables; also ter; comet only where it is enabled. The report's findings quote the first
  systems: {}         # others' translations of the target `test_sources`, for the tables, as in {deepl: deepl.de}
  skip: []            # patterns of runs to leave out, with all that start from them, such as "*/transformer/end30/*"
  # How a preset sizes the built-in models, before `models`. Applied in this order, under the keys:
  # `transformers` (all but the LSTM), a model's name, a corpus's name
  recipes: {}

simultaneous:         # translating while the source is read, word by word
  enabled: false      # true adds the table and the figure `simultaneous`
  models: null        # null: those of translation.models
  prefixes: 0.5       # each model gets a twin, of whose training sources this share stops early. 0: use them as they are
  policies:           # the levels at which each is tried. [] leaves one out
    wait-k: [1, 3, 5]
    agreement: [2, 3]
    confidence: [0.3, 0.6]
  pace: 1             # the most target words written for each source word read. Chinese counts by character
  whole_clip: false   # true shows all frames at once. Otherwise a clip unfolds as its sentence is read

statistics:
  resamples: 1000     # of the bootstrap: 100 to 20,000
  confidence: 0.95

ranking:              # the human evaluation
  pair: zh-en
  models: [conformer, transformer]
  masks: [none, end30, random30]
  segments_per_model: 50
  raters: 2

captioning:
  enabled: true       # false builds the translation study alone
  corpus: activitynet # or your timed captions, by their name under `corpora`, or null for no captioning
  video:
    source: published # published (BMT's features) | features (.npy files, in a folder or a zip file) |
                      # videos (a folder) | youtube (ActivityNet's videos, downloaded once for both streams)
    path: null        # for features and videos
    encoder: i3d      # what made the features; for videos, what extracts them: i3d, clip-l14 or clip-b32
    seconds_per_row: null   # of given features, if it is not the encoder's own rate or vidgloss does not know the encoder
  audio:
    source: published # the same choices, or none for a visual-only study
    path: null
    encoder: vggish   # for videos: vggish or logmel
    seconds_per_row: null
  shards: 16          # jobs that extraction from videos is divided into
  stall_seconds: 120  # a video that yields nothing for this long is tried again
  download:           # as under vatex.video
    url: https://www.youtube.com/watch?v={id}
    pause_seconds: 12
    retries: 3
    cookies: null
    skip_failed: false
  embeddings: glove   # glove (frozen) | learned (needs no download)
  similarity: 0.6     # S, of the students in the table
  sweep: [0.4, 0.6, 0.8]    # S, of the students in the figure caption-training
  ablation: true      # also train a student without the teacher's loss
  start_from_teacher: true  # false: students start from random weights
  policies: []        # further ways to decide when to speak, from `vidgloss list`. Each gets rows in caption-latency
  pretrained: {}      # published image-text models for the table, which need videos. Each may have `prompt` and `interval`:
                      # {smol: {model: "hf:HuggingFaceTB/SmolVLM2-256M-Video-Instruct"}}
  latencies: [0.55, 0.3]    # the table's targets for pooled latency; thresholds are chosen on val_2 to meet them
  curve: [0.1, 0.2, 0.4, 0.7, 0.85]   # further targets, for the figure latency-quality
  recipe: {}          # overrides of models/captioner.yaml, such as {training: {batch_size: 64}}
  student_training: {}      # further overrides of its `training`, for students only
