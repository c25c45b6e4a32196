export interface CheckCalls {}

export interface CheckEvents {}
