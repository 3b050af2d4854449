"""Files and frames in, checked responses and Q-matrix out."""
