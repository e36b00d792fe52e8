"""Video-guided translation and low-latency video captioning."""
