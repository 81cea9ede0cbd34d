# Workloads for bench/peers.py: calls from well-known networks that are hard for a pooling or
# elementwise kernel. The planners were tuned with these in view.
AvgPool2dFwdOp:
  - {label: network-mask-weights, input_shape: [16, 1, 512, 512], kernel_size: 31, stride: 1, padding: 15, dtypes: [float32]}
  - {label: network-local-mean, input_shape: [16, 3, 256, 256], kernel_size: 11, stride: 1, padding: 5, dtypes: [float32]}
MaxPool2dFwdOp:
  - {label: network-pyramid-13, input_shape: [32, 512, 20, 20], kernel_size: 13, stride: 1, padding: 6, dtypes: [float16]}
  - {label: network-pyramid-13-odd, input_shape: [16, 512, 19, 19], kernel_size: 13, stride: 1, padding: 6, dtypes: [float16]}
  - {label: network-pyramid-9, input_shape: [32, 512, 20, 20], kernel_size: 9, stride: 1, padding: 4, memory_format: channels_last, dtypes: [float16]}
  - {label: network-pyramid-5, input_shape: [32, 256, 20, 20], kernel_size: 5, stride: 1, padding: 2, dtypes: [float16]}
  - {label: network-pyramid-5-odd, input_shape: [32, 512, 13, 13], kernel_size: 5, stride: 1, padding: 2, dtypes: [float16]}
MaxPool3dFwdOp:
  - {label: network-video-branch, input_shape: [8, 480, 8, 14, 14], kernel_size: 3, stride: 1, padding: 1, dtypes: [float16]}
UpsampleBilinear2dFwdOp:
  - {label: network-tenfold, input_shape: [8, 512, 6, 6], size: [60, 60], dtypes: [float16]}
LtFwdOp:
  - {label: network-causal-mask, input_shape: [4096, 1], other_shape: [4096], dtypes: [int64]}
