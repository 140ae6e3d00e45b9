"""A small recurrent language model. Only `learning.py` needs PyTorch; serving does not."""
