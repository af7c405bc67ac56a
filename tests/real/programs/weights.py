"""Prints a checkpoint's step and its exact weights."""

import sys

import torch

state = torch.load(sys.argv[1])
print(state["step"], {name: tensor.tolist() for name, tensor in state["model"].items()})
