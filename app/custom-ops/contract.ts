export interface CustomOpsCalls {}

export interface CustomOpsEvents {}
