"""Under torchrun, each rank prints what all ranks add up to."""

import os

import torch
import torch.distributed as distributed

distributed.init_process_group("gloo")
total = torch.tensor(10 ** distributed.get_rank())
distributed.all_reduce(total)
os.write(1, f"rank {distributed.get_rank()} has {total.item()}\n".encode())
distributed.destroy_process_group()
