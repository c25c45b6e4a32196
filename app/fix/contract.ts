export interface FixCalls {}

export interface FixEvents {}
