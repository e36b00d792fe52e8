# A published translator, fine-tuned with the clip.
architecture:
  kind: pretrained
  weights: hf:google-t5/t5-small
  dropout: 0.1
  video: true
  video_dropout: 0.2
  clip_dropout: 0.15

training:
  optimizer: adam
  learning_rate: 2.0e-3   # of each weight's own size
  finetuning_learning_rate: 2.0e-3
  warmup_steps: 20
  decay: true
  batch_size: 32
  max_epochs: 2
  epoch_size: 100000
  patience: 100
  validate_every: 2
  validation_size: 500
  validation_beam: 1

search:
  beam: 5
  max_tokens: 400
