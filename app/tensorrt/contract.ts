export interface TensorRTCalls {}

export interface TensorRTEvents {}
