# What `recipe: fast` changes in the other files here. A run takes `transformers` (all but the LSTM), then its model's
# name, then its corpus's name. A captioner takes `captioner`, and a student then `student`.
# Rates, batches and epochs are for the papers' sizes. The presets with small models set their own under `fast`.

transformers:
  architecture:
    pre_norm: true
  training:
    optimizer: muon
    learning_rate: 3.0e-3
    finetuning_learning_rate: 2.0e-3
    weight_decay: 0.1
    label_smoothing: 0.1
    warmup_steps: 100
    decay: true
    averaging: 0.1
    batch_size: 512
    group_by_clip: true
    max_epochs: 12
    patience: 100       # the last epochs, at the lowest rates, gain the most
    validate_every: 2
    validation_size: 2000
    validation_beam: 1

lstm:
  training:
    averaging: 0.1
    group_by_clip: true
    validation_size: 2000
    validation_beam: 1

mad:
  training:
    max_epochs: 8

opensubtitles:
  training:
    max_epochs: 2
    validate_every: 1

captioner:
  training:
    optimizer: muon
    learning_rate: 1.0e-3
    finetuning_learning_rate: 5.0e-4
    weight_decay: 0.1
    warmup_steps: 100
    decay: true
    averaging: 0.1
    batch_size: 128
    max_epochs: 10
    validation_size: 3000

student:
  detector:
    labels: gain        # on real video, nearly all of equation 21's labels are 1
