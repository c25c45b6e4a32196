export interface ExtractCalls {}
