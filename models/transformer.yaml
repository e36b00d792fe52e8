# The model of Shurtz, Sorenson and Richardson with a Transformer video encoder.
architecture:
  kind: transformer
  width: 512
  heads: 8
  feed_forward: 2048
  text_layers: 6
  decoder_layers: 6
  video_encoder: transformer
  video_layers: 6
  dropout: 0.1

training:
  optimizer: adam
  learning_rate: 1.0e-4
  finetuning_learning_rate: 5.0e-5
  batch_size: 32
  max_epochs: 100
  patience: 5

search:
  beam: 5
  max_tokens: 200
