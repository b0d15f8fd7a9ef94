#pragma once
#include <torch/torch.h>

/// x * sigmoid(beta * x)
inline at::Tensor swish(const at::Tensor& x, double beta = 1) { return x * at::sigmoid(beta * x); }
