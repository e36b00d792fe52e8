"""One stream of I3D (Carreira and Zisserman 2017). Its parameters have the names of Hasson's checkpoints.

Padding is TensorFlow's "same" for inputs whose sizes halve evenly, as 64 frames of 224 by 224 do.
"""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

# Channels: of branch 0, of both layers of branches 1 and 2, and of branch 3.
MIXED = {
    "3b": (64, 96, 128, 16, 32, 32),
    "3c": (128, 128, 192, 32, 96, 64),
    "4b": (192, 96, 208, 16, 48, 64),
    "4c": (160, 112, 224, 24, 64, 64),
    "4d": (128, 128, 256, 24, 64, 64),
    "4e": (112, 144, 288, 32, 64, 64),
    "4f": (256, 160, 320, 32, 128, 128),
    "5b": (256, 160, 320, 32, 128, 128),
    "5c": (384, 192, 384, 48, 128, 128),
}
POOL_BEFORE = {"4b": 3, "5b": 2}  # kernels, of stride 2
CLASSES = 400


class Unit(nn.Module):
    def __init__(self, inputs: int, outputs: int, kernel: int = 1, stride: int = 1) -> None:
        super().__init__()
        padding, self.extra = divmod(kernel - stride, 2)  # an odd amount has its last cell at the end
        self.conv3d = nn.Conv3d(inputs, outputs, kernel, stride, padding, bias=False)
        # Kinetics training used an epsilon of 1e-3, but BMT's features were made with this one.
        self.batch3d = nn.BatchNorm3d(outputs, eps=1e-5)

    def forward(self, x: Tensor) -> Tensor:
        return self.batch3d(self.conv3d(F.pad(x, (0, 1) * 3) if self.extra else x)).relu_()


class Mixed(nn.Module):
    def __init__(self, inputs: int, channels: tuple[int, ...]) -> None:
        super().__init__()
        self.branch_0 = Unit(inputs, channels[0])
        self.branch_1 = nn.Sequential(Unit(inputs, channels[1]), Unit(channels[1], channels[2], 3))
        self.branch_2 = nn.Sequential(Unit(inputs, channels[3]), Unit(channels[3], channels[4], 3))
        self.branch_3 = nn.Sequential(nn.MaxPool3d(3, 1, 1), Unit(inputs, channels[5]))
        self.width = channels[0] + channels[2] + channels[4] + channels[5]

    def forward(self, x: Tensor) -> Tensor:
        return torch.cat([branch(x) for branch in self.children()], dim=1)


class I3dNetwork(nn.Module):
    def __init__(self, channels: int) -> None:
        """`channels` is 3 for RGB, and 2 for flow."""
        super().__init__()
        self.conv3d_1a_7x7 = Unit(channels, 64, 7, stride=2)
        self.pool_2a = nn.MaxPool3d((1, 3, 3), (1, 2, 2), ceil_mode=True)
        self.conv3d_2b_1x1 = Unit(64, 64)
        self.conv3d_2c_3x3 = Unit(64, width := 192, 3)
        self.pool_3a = nn.MaxPool3d((1, 3, 3), (1, 2, 2), ceil_mode=True)
        for name, sizes in MIXED.items():
            if name in POOL_BEFORE:
                self.add_module(f"pool_{name[0]}a", nn.MaxPool3d(POOL_BEFORE[name], 2, ceil_mode=True))
            self.add_module(f"mixed_{name}", block := Mixed(width, sizes))
            width = block.width
        self.conv3d_0c_1x1 = nn.ModuleDict({"conv3d": nn.Conv3d(width, CLASSES, 1)})  # loaded, and never run

    def forward(self, x: Tensor) -> Tensor:
        """(B, channels, frames, height, width), from -1 to 1, to what the classifier would read: (B, 1024)."""
        *body, _ = self.children()
        for layer in body:
            x = layer(x)
        return F.avg_pool1d(x.mean(dim=(3, 4)), 2, stride=1).mean(dim=2)  # the first and last steps count half
