"""Trained networks as ONNX models. Only a network that is written in torch needs torch."""
