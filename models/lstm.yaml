# The VATEX baseline of Wang et al. (2019).
architecture:
  kind: lstm
  embedding: 512
  encoder_width: 256    # of each direction; the decoder is 1024 wide
  layers: 2
  dropout: 0.5

training:
  optimizer: adam
  learning_rate: 1.0e-3
  finetuning_learning_rate: 1.0e-3
  weight_decay: 5.0e-5
  batch_size: 512
  max_epochs: 50
  patience: 5

search:
  beam: 5
  max_tokens: 200
