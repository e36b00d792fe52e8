# A published translator as it is. It is scored on validation once, and not trained.
architecture:
  kind: pretrained
  weights: hf:google-t5/t5-small
  dropout: 0

training:
  optimizer: adam
  learning_rate: 1.0e-3
  finetuning_learning_rate: 1.0e-3
  batch_size: 32
  max_epochs: 0
  patience: 1
  validation_size: 500
  validation_beam: 1

search:
  beam: 5
  max_tokens: 400
