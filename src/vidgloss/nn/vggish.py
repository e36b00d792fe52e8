"""VGGish (Hershey et al. 2017). Its parameters have the names of torchvggish's checkpoint."""

from torch import Tensor, nn

STAGES = ((64,), (128,), (256, 256), (512, 512))  # the channels of the convolutions before each pooling


class VggishNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features, width = nn.Sequential(), 1
        for stage in STAGES:
            for channels in stage:
                self.features.extend([nn.Conv2d(width, channels, 3, padding=1), nn.ReLU(inplace=True)])
                width = channels
            self.features.append(nn.MaxPool2d(2))
        self.embeddings = nn.Sequential()
        for inputs, outputs in ((6 * 4 * width, 4096), (4096, 4096), (4096, 128)):
            self.embeddings.extend([nn.Linear(inputs, outputs), nn.ReLU(inplace=True)])

    def forward(self, spectrograms: Tensor) -> Tensor:
        """(B, 96 frames, 64 bands) to (B, 128), without the PCA and quantisation of AudioSet's release."""
        maps = self.features(spectrograms[:, None])
        return self.embeddings(maps.movedim(1, -1).flatten(1))  # the weights are TensorFlow's, with channels last
