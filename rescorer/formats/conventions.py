"""What Kaldi's output leaves unsaid, shared by the readers of its lattices and lists."""

KALDI_SCALE = 0.1  # chain recipes too, since they multiply their acoustic costs by 10
KALDI_FRAME_SHIFT = 0.01
