export interface BuildCalls {}

export interface BuildEvents {}
