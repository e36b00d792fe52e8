# The captioning paper's model. What the paper leaves out is from its baseline, BMT (Iashin and Rahtu 2020).

architecture:
  audio_width: null     # null: as wide as the features, 128 for VGGish. A number adds a linear projection
  video_width: null     # 1024 for I3D
  caption_width: 300    # GloVe's
  attention_width: 1024 # inside every attention, whatever the width of its stream
  heads: 4
  expansion: 4          # of each feed-forward layer
  encoder_blocks: 2
  decoder_blocks: 2
  dropout: 0.1
  # Learned embeddings start about as large as GloVe's. null (Xavier) suits small models only: at this size the streams
  # drown the words, and training stalls.
  embedding_std: 0.4

detector:               # students only. The paper gives no sizes
  width: 256
  kernel: 3
  # labels: accuracy (equation 21, the default) | gain (1 where the teacher gains little from waiting)
  # word_losses: mean (over tokens, the default) | sum (over each caption, as equations 18 and 19 are written)

training:
  optimizer: adam
  learning_rate: 5.0e-5
  finetuning_learning_rate: 5.0e-5    # of a student that starts from its teacher
  batch_size: 32
  label_smoothing: 0.7
  max_epochs: 100
  patience: 30
  validation_size: 20000              # events: all of val_1 and val_2

search:
  beam: 1
  max_tokens: 30
